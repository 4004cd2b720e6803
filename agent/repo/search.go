package repo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

const (
	maxContext    = 100      // lines on each side of a match
	maxMatchBytes = maxWhole // of git's output that is read
	maxArgs       = 500      // files on one command line
	searchTimeout = 2 * time.Minute
)

type searchArgs struct {
	Pattern string `json:"pattern"`
	Files   string `json:"file_pattern,omitempty"`
	Context int    `json:"context_lines,omitempty"`
}

// A searcher is search_code. It runs git grep itself and does without the helper where it
// can, since starting that takes as long as searching a large project.
type searcher struct {
	*Repo
	last atomic.Pointer[scope] // the latest that was lasting
}

// A query is one way to search for a pattern.
type query struct {
	syntax, pattern string // for git grep
	glob            string
	anchored        bool
	context         int
}

func (s *searcher) search(ctx context.Context, in searchArgs) (report agent.Report, err error) {
	switch {
	case in.Pattern == "":
		return report, errors.New("the pattern is empty")
	case strings.ContainsAny(in.Pattern+in.Files, "\n\x00"):
		return report, errors.New("a pattern matches within one line: search for a single line of the text")
	case len(in.Pattern)+len(in.Files) > 10_000:
		return report, errors.New("the pattern is longer than 10,000 bytes")
	case in.Context < 0:
		return report, errors.New("context_lines is negative")
	}
	q := query{syntax: s.programs.Syntax, pattern: s.asShown(in.Pattern), context: min(in.Context, maxContext)}
	q.glob, q.anchored = s.relative(in.Files)
	found, where, err := s.find(ctx, q)
	if err != nil && strings.Contains(err.Error(), "'"+q.pattern+"'") { // git quotes a pattern that it refuses
		why := strings.Replace(err.Error(), q.pattern, in.Pattern, 1)
		return report, fmt.Errorf("%s\nThe pattern is a regular expression: put a backslash before ( [ * + ? to match one", why)
	}
	if err == nil && len(found.lines) == 0 && looksLikeCode(in.Pattern) {
		q.syntax, q.pattern = "-F", in.Pattern
		found, where, err = s.find(ctx, q)
	}
	switch {
	case err != nil:
		return report, err
	case len(found.lines) > 0:
		report = found.report(s.info.Workspace, in.Pattern, q.context > 0)
	case where.Fits:
		report.Text = "No matches."
	default:
		report.Text = fmt.Sprintf("No matches: no file of the repository fits the file_pattern %q.", in.Files)
	}
	if where.Partial {
		report.Text += "\n[Not all of these files were searched: give a narrower file_pattern.]"
	}
	return report, nil
}

// looksLikeCode reports whether a pattern such as f(x) was probably meant literally.
func looksLikeCode(pattern string) bool {
	return strings.ContainsAny(pattern, "([+*$") && !strings.ContainsAny(pattern, `\|^`) && !strings.Contains(pattern, ".*")
}

// orControls has the symbol for a control character match that character too.
var orControls = strings.NewReplacer("␍", "[␍\r]", "␈", "[␈\b]", "␛", "[␛\x1b]")

// asShown makes a regular expression see a line as read_file shows it: without the
// carriage return at its end, and with letters of any script.
func (s *searcher) asShown(pattern string) string {
	if s.programs.Syntax != "-P" {
		return pattern
	}
	pattern = orControls.Replace(pattern)
	if strings.Contains(pattern, "$") && !strings.Contains(pattern, `\r`) && !strings.Contains(pattern, "\r") {
		pattern = `(*ANYCRLF)(?:` + pattern + `\E)(?<!\r)`
	}
	if strings.Contains(strings.ToLower(pattern), `\w`) || strings.Contains(pattern, `\b`) {
		pattern = "(*UCP)" + pattern
	}
	return pattern
}

// find searches the last scope while it checks that this still holds, or else a new one.
func (s *searcher) find(ctx context.Context, q query) (findings, scope, error) {
	if last := s.last.Load(); last != nil && byExtension.MatchString(q.glob) {
		where, holds := *last, false
		specs := pathspecs(q.glob, q.anchored)
		found, err := s.grep(ctx, q, where, specs, func() (unlisted []string, err error) {
			unlisted, holds, err = s.update(ctx, where, specs)
			return unlisted, err
		})
		if err != nil || holds && (len(found.lines) > 0 || q.glob == "") {
			return found, scope{Fits: true}, err
		}
	}
	where, err := s.prepare(ctx, q.glob)
	if err != nil {
		return findings{}, where, err
	}
	found, err := s.grep(ctx, q, where, pathspecs(where.Glob, q.anchored), func() ([]string, error) { return where.Unlisted, nil })
	return found, where, err
}

// grep searches the files of the index, the views and the unlisted files side by side.
func (s *searcher) grep(ctx context.Context, q query, where scope, specs []string, unlisted func() ([]string, error)) (findings, error) {
	grep := []string{"-I", "-n", "-z", q.syntax, "-e", q.pattern, "--"}
	if q.context > 0 { // with -z, only its column tells a match from a line around one
		grep = slices.Concat([]string{"--column", "-C", strconv.Itoa(q.context)}, grep)
	}
	listed, viewed, others := &clip.Buffer{Head: maxMatchBytes}, &clip.Buffer{Head: maxMatchBytes}, &clip.Buffer{Head: maxMatchBytes}
	env := append(where.env(), "LC_ALL=C.UTF-8") // in which git takes text as characters, and not as bytes
	var group errgroup.Group
	group.Go(func() error { return s.gitWith(ctx, env, listed, []string{"grep"}, grep, specs) })
	if len(where.Views) > 0 {
		inViews := []string{"-C", where.Dir, "--work-tree", ".", "grep", "--no-index"}
		group.Go(func() error { return s.gitWith(ctx, env, viewed, inViews, grep, specs) })
	}
	group.Go(func() error {
		names, err := unlisted()
		for chunk := range slices.Chunk(names, maxArgs) {
			if err == nil && !others.Cut() {
				err = s.gitWith(ctx, env, others, []string{"--literal-pathspecs", "grep", "--no-index"}, grep, chunk)
			}
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return findings{}, err
	}
	views := map[string]string{} // the view of a file outside the workspace lacks its first slash
	for _, name := range where.Views {
		views[strings.TrimPrefix(name, "/")] = name
	}
	itself := func(name string) (string, bool) { return name, views[name] == "" }
	var found findings
	found.add(listed, q.context > 0, itself)
	found.add(viewed, q.context > 0, func(view string) (string, bool) { return views[view], views[view] != "" })
	found.add(others, q.context > 0, itself)
	return found, nil
}

// unignored has git ls-files list the files that are not in the index, and not ignored.
var unignored = []string{"-z", "--others", "--exclude-standard", "--"}

// git runs git on the snapshot, as the helper does. Exit status 1 is grep's for no match.
func (r *Repo) git(ctx context.Context, output *clip.Buffer, args ...[]string) error {
	return r.gitWith(ctx, nil, output, args...)
}

// gitWith is git with further variables.
func (r *Repo) gitWith(ctx context.Context, env []string, output *clip.Buffer, args ...[]string) error {
	result, err := r.run(ctx, sandbox.Command{
		Args: slices.Concat(r.programs.Git, slices.Concat(args...)), Env: slices.Concat(r.programs.Env, env), Stdout: output, Timeout: searchTimeout,
	})
	if err == nil && result.Status != sandbox.OK && result.ExitCode != 1 {
		return failure(result)
	}
	return err
}

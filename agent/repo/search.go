package repo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

const (
	maxMatches    = 100
	maxMatchBytes = 4 << 20 // of git's output that is read
	searchTimeout = 2 * time.Minute
)

type searchArgs struct {
	Pattern string `json:"pattern"`
	Files   string `json:"file_pattern,omitempty"`
}

// search runs git grep itself, since starting the helper would take as long as
// searching a large project.
func (r *Repo) search(ctx context.Context, in searchArgs) (string, error) {
	switch {
	case in.Pattern == "":
		return "", errors.New("the pattern is empty")
	case strings.ContainsAny(in.Pattern+in.Files, "\n\x00"):
		return "", errors.New("a pattern matches within one line: search for a single line of the text")
	case len(in.Pattern)+len(in.Files) > 10_000:
		return "", errors.New("the pattern is longer than 10,000 bytes")
	}
	specs := r.pathspecs(in.Files)
	found, err := r.grep(ctx, r.syntax, in.Pattern, specs)
	if err != nil {
		return "", fmt.Errorf("%w\nThe pattern is a regular expression: put a backslash before ( [ * + ? to match one", err)
	}
	if len(found.data) == 0 && looksLikeCode(in.Pattern) {
		if found, err = r.grep(ctx, "-F", in.Pattern, specs); err != nil {
			return "", err
		}
	}
	if len(found.data) == 0 {
		return r.noMatches(ctx, in, specs)
	}
	return r.describeMatches(found, in.Pattern), nil
}

// looksLikeCode reports whether a pattern such as f(x) was probably meant literally.
func looksLikeCode(pattern string) bool {
	return strings.ContainsAny(pattern, "([+*$") && !strings.ContainsAny(pattern, `\|^`) && !strings.Contains(pattern, ".*")
}

// pathspecs turns a glob, a file or a directory into git's terms. It may match
// at any depth, unless it is absolute.
func (r *Repo) pathspecs(glob string) []string {
	anchored := false
	for _, root := range []string{r.info.Workspace, "/testbed", "."} {
		if rest, ok := strings.CutPrefix(glob+"/", root+"/"); ok {
			glob, anchored = rest, true
			break
		}
	}
	if glob = strings.Trim(glob, "/"); glob == "" {
		return nil
	}
	var specs []string
	for _, g := range expandBraces(glob) {
		specs = append(specs, "./"+g, ":(glob)"+g)
		if !anchored {
			specs = append(specs, ":(glob)**/"+g, ":(glob)**/"+g+"/**")
		}
	}
	return specs
}

// expandBraces expands the first {a,b} of a glob.
func expandBraces(glob string) (globs []string) {
	before, rest, _ := strings.Cut(glob, "{")
	choices, after, ok := strings.Cut(rest, "}")
	if !ok || !strings.Contains(choices, ",") {
		return []string{glob}
	}
	for choice := range strings.SplitSeq(choices, ",") {
		globs = append(globs, before+choice+after)
	}
	return globs
}

// grep searches the files of the snapshot's index while it looks for newer
// ones, and then searches those.
func (r *Repo) grep(ctx context.Context, syntax, pattern string, specs []string) (*head, error) {
	found, fresh := &head{limit: maxMatchBytes}, &head{limit: maxMatchBytes}
	grep := []string{"-I", "-n", "-z", syntax, "-e", pattern, "--"}
	var group errgroup.Group
	group.Go(func() error { return r.runGit(ctx, found, []string{"grep"}, grep, specs) })
	group.Go(func() error { return r.runGit(ctx, fresh, listNew, specs) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	names := strings.Split(string(fresh.data), "\x00")
	for chunk := range slices.Chunk(names[:len(names)-1], 500) {
		if err := r.runGit(ctx, found, []string{"--literal-pathspecs", "grep", "--no-index"}, grep, chunk); err != nil {
			return nil, err
		}
	}
	return found, nil
}

var listNew = []string{"ls-files", "-z", "--others", "--exclude-standard", "--"}

// runGit runs git on the snapshot. Exit status 1 is grep's for no match.
func (r *Repo) runGit(ctx context.Context, output *head, args ...[]string) error {
	result, err := r.run(ctx, sandbox.Command{
		Args: slices.Concat(r.git, slices.Concat(args...)), Env: r.gitEnv, Stdout: output, Timeout: searchTimeout,
	})
	if err == nil && result.Status != sandbox.OK && result.ExitCode != 1 {
		return failure(result)
	}
	return err
}

func (r *Repo) noMatches(ctx context.Context, in searchArgs, specs []string) (string, error) {
	if specs == nil {
		return "No matches.", nil
	}
	files := &head{limit: 1}
	if err := r.runGit(ctx, files, []string{"ls-files", "--cached", "--others", "--exclude-standard", "--"}, specs); err != nil {
		return "", err
	}
	if len(files.data) == 0 {
		return fmt.Sprintf("No matches: no file of the repository fits the file_pattern %q.", in.Files), nil
	}
	return "No matches.", nil
}

// describeMatches words git grep's records, which are "path NUL line NUL text".
func (r *Repo) describeMatches(found *head, pattern string) string {
	var b strings.Builder
	var files []string // that have matches which are not shown
	shown, total := 0, 0
	for rest := found.data; ; total++ {
		var name, number, line []byte
		var whole bool
		name, rest, _ = bytes.Cut(rest, []byte{0})
		if number, rest, whole = bytes.Cut(rest, []byte{0}); !whole {
			break
		}
		line, rest, _ = bytes.Cut(rest, []byte{'\n'})
		if shown < maxMatches && b.Len() < maxOutput-1000 {
			fmt.Fprintf(&b, "%s:%s %s\n", path.Join(r.info.Workspace, string(name)), number, excerpt(line, pattern))
			shown++
		} else if len(files) == 0 || files[len(files)-1] != string(name) {
			files = append(files, string(name))
		}
	}
	if shown < total || found.cut {
		count := fmt.Sprint(total)
		if found.cut {
			count = "over " + count
		}
		fmt.Fprintf(&b, "[%d of %s matches shown. Narrow the pattern, or give a file_pattern. The rest are in %s.]", shown, count, some(files))
	}
	return clip.Middle(strings.TrimSuffix(b.String(), "\n"), 2*maxOutput)
}

// excerpt shortens a long line to the part around the match.
func excerpt(line []byte, pattern string) string {
	const width = 200
	line = bytes.TrimRight(line, "\r")
	if len(line) <= width {
		return string(line)
	}
	start, before, after := 0, "", ""
	if re, err := regexp.Compile(pattern); err == nil {
		if at := re.FindIndex(line); at != nil && at[0] > width/2 {
			start, before = at[0]-width/2, "…"
		}
	}
	end := min(start+width, len(line))
	if end < len(line) {
		after = "…"
	}
	return before + strings.ToValidUTF8(string(line[start:end]), "") + after
}

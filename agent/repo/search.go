package repo

import (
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
	found, err := r.grep(ctx, r.programs.Syntax, in.Pattern, specs)
	if err != nil {
		return "", fmt.Errorf("%w\nThe pattern is a regular expression: put a backslash before ( [ * + ? to match one", err)
	}
	if len(found.Bytes()) == 0 && looksLikeCode(in.Pattern) {
		found, err = r.grep(ctx, "-F", in.Pattern, specs)
	}
	switch {
	case err != nil:
		return "", err
	case len(found.Bytes()) > 0:
		return r.describeMatches(found, in.Pattern), nil
	case specs == nil:
		return "No matches.", nil
	}
	files := &clip.Buffer{Head: 1}
	if err := r.git(ctx, files, []string{"ls-files", "--cached"}, unignored, specs); err != nil {
		return "", err
	}
	if len(files.Bytes()) == 0 {
		return fmt.Sprintf("No matches: no file of the repository fits the file_pattern %q.", in.Files), nil
	}
	return "No matches.", nil
}

// looksLikeCode reports whether a pattern such as f(x) was probably meant literally.
func looksLikeCode(pattern string) bool {
	return strings.ContainsAny(pattern, "([+*$") && !strings.ContainsAny(pattern, `\|^`) && !strings.Contains(pattern, ".*")
}

// pathspecs turns a glob, a file or a directory into git's terms. It may match
// at any depth, unless it is absolute.
func (r *Repo) pathspecs(glob string) []string {
	anchored := false
	for _, root := range []string{r.info.Workspace, testbed, "."} {
		if rest, ok := strings.CutPrefix(glob+"/", root+"/"); ok {
			glob, anchored = rest, true
			break
		}
	}
	glob = strings.Trim(glob, "/")
	if glob == "" {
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
func (r *Repo) grep(ctx context.Context, syntax, pattern string, specs []string) (*clip.Buffer, error) {
	found, fresh := &clip.Buffer{Head: maxMatchBytes}, &clip.Buffer{Head: maxMatchBytes}
	grep := []string{"-I", "-n", "-z", syntax, "-e", pattern, "--"}
	var group errgroup.Group
	group.Go(func() error { return r.git(ctx, found, []string{"grep"}, grep, specs) })
	group.Go(func() error { return r.git(ctx, fresh, []string{"ls-files"}, unignored, specs) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	names := strings.Split(string(fresh.Bytes()), "\x00")
	for chunk := range slices.Chunk(names[:len(names)-1], 500) { // a command line is bounded
		if err := r.git(ctx, found, []string{"--literal-pathspecs", "grep", "--no-index"}, grep, chunk); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// unignored has git ls-files list the files that are not in the index, and not ignored.
var unignored = []string{"-z", "--others", "--exclude-standard", "--"}

// git runs git on the snapshot, as the helper does. Exit status 1 is grep's for no match.
func (r *Repo) git(ctx context.Context, output *clip.Buffer, args ...[]string) error {
	result, err := r.run(ctx, sandbox.Command{
		Args: slices.Concat(r.programs.Git, slices.Concat(args...)), Env: r.programs.Env, Stdout: output, Timeout: searchTimeout,
	})
	if err == nil && result.Status != sandbox.OK && result.ExitCode != 1 {
		return failure(result)
	}
	return err
}

// describeMatches words git grep's records, which are "path NUL line NUL text".
func (r *Repo) describeMatches(found *clip.Buffer, pattern string) string {
	var b strings.Builder
	var files []string // that have matches which are not shown
	shown, total := 0, 0
	for rest := string(found.Bytes()); ; total++ {
		name, record, _ := strings.Cut(rest, "\x00")
		number, record, whole := strings.Cut(record, "\x00")
		if !whole {
			break
		}
		var line string
		line, rest, _ = strings.Cut(record, "\n")
		if shown < maxMatches && b.Len() < maxOutput-1000 {
			fmt.Fprintf(&b, "%s:%s %s\n", path.Join(r.info.Workspace, name), number, excerpt(line, pattern))
			shown++
		} else if len(files) == 0 || files[len(files)-1] != name {
			files = append(files, name)
		}
	}
	count := fmt.Sprint(total)
	if found.Cut() {
		count = "over " + count
	}
	if shown < total || found.Cut() {
		fmt.Fprintf(&b, "[%d of %s matches shown. Narrow the pattern, or give a file_pattern. The rest are in %s.]", shown, count, some(files))
	}
	return clip.Middle(strings.TrimSuffix(b.String(), "\n"), 2*maxOutput)
}

// excerpt shortens a long line to the part around the match.
func excerpt(line, pattern string) string {
	const width = 200
	line = strings.TrimRight(line, "\r")
	if len(line) <= width {
		return line
	}
	var before string
	if re, err := regexp.Compile(pattern); err == nil { // Go lacks some of Perl's syntax
		if at := re.FindStringIndex(line); at != nil && at[0] > width/2 {
			before, line = "…", line[at[0]-width/2:]
		}
	}
	if len(line) > width {
		line = line[:width] + "…"
	}
	return before + strings.ToValidUTF8(line, "")
}

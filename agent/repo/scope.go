package repo

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// A scope says where a search finds the text of each file. It comes from the helper's views.py.
type scope struct {
	Index    string   // lists most files, which are searched where they lie
	Dir      string   // holds the views: the text, as read_file shows it, of files that git would misread
	Views    []string // the files whose views count, in place of themselves
	Unlisted []string // further files that are searched where they lie

	Lasting bool   // it holds for any glob, until a file that is not plain changes
	Glob    string // as git must get it
	Fits    bool   // some file does
	Partial bool   // there were too many files
}

// env has git use the scope's index.
func (s scope) env() []string { return []string{"GIT_INDEX_FILE=" + s.Index} }

// byExtension matches the globs that name no path, and so ask for no ignored file
// as long as any other fits.
var byExtension = regexp.MustCompile(`^(?:(?:\*\*/)?\*[^/\[]*)?$`)

// prepare asks the helper for the scope of a glob.
func (s *searcher) prepare(ctx context.Context, glob string) (scope, error) {
	found, err := call[scope](ctx, s.Repo, "views.prepare", params{"glob": glob})
	if err == nil && found.Lasting {
		s.last.Store(&found)
	} else if glob == "" {
		s.last.Store(nil)
	}
	return found, err
}

// update returns the files that the index of an earlier scope lacks, and reports whether
// the scope holds otherwise.
func (s *searcher) update(ctx context.Context, earlier scope, specs []string) (unlisted []string, holds bool, err error) {
	output := &clip.Buffer{Head: maxMatchBytes}
	if err := s.gitWith(ctx, earlier.env(), output, []string{"ls-files", "-t", "--modified"}, unignored, specs); err != nil {
		return nil, false, err
	}
	var changed []string
	for _, entry := range nulSeparated(output) {
		tag, name, _ := strings.Cut(entry, " ")
		changed = append(changed, name)
		if tag == "?" {
			unlisted = append(unlisted, name)
		}
	}
	unusual := func(name string) bool {
		return strings.HasSuffix(name, ".ipynb") || slices.Contains(earlier.Views, name)
	}
	if len(changed) > maxArgs || slices.ContainsFunc(changed, unusual) {
		return nil, false, nil
	}
	plain, err := s.plainFiles(ctx, changed)
	return unlisted, len(plain) == len(changed), err
}

// plainFiles returns those of names that are ordinary text files and state no encoding.
func (s *searcher) plainFiles(ctx context.Context, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	const states = "^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)|#.*coding[:=] *[^ uU]"
	output := &clip.Buffer{Head: maxMatchBytes}
	err := s.git(ctx, output, []string{"--literal-pathspecs", "grep", "--no-index", "-zILE", "-e", states, "--"}, names)
	return nulSeparated(output), err
}

// nulSeparated splits the output of a git command with -z.
func nulSeparated(output *clip.Buffer) []string {
	all := strings.Split(string(output.Bytes()), "\x00")
	return all[:len(all)-1]
}

// relative returns a glob as seen from the workspace, and whether it starts there or may
// match at any depth. One that is absolute and lies elsewhere stays so.
func (r *Repo) relative(glob string) (_ string, anchored bool) {
	for _, root := range []string{r.info.Workspace, testbed, "."} {
		if rest, ok := strings.CutPrefix(glob+"/", root+"/"); ok {
			return strings.Trim(rest, "/"), true
		}
	}
	return strings.TrimRight(glob, "/"), false
}

// pathspecs turns a glob, a file or a directory into git's terms.
func pathspecs(glob string, anchored bool) (specs []string) {
	glob = strings.TrimLeft(glob, "/")
	if glob == "" {
		return nil
	}
	for _, g := range expandBraces(glob) {
		specs = append(specs, "./"+g, ":(glob)"+g, ":(glob)"+g+"/**")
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

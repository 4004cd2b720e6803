package mirror

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// A Sync keeps a work tree and its copy alike, in what a [Plan] copies but for
// [Plan.Built]. The copy is hostile, and may be changing. A Sync is not safe for
// concurrent use.
type Sync struct {
	plan           *Plan // the latest
	original, copy *os.Root
	seen           map[string]pair // how each path was when it was last alike on both sides
	private        map[string]bool // what stays in the copy, and is not looked at again
	made           map[string]bool // what the original has only since the copy made it
	report         Report          // of the run under way
	guest          string          // the copy's path in the sandbox, which its links may name
	hooks          []string        // the paths that the original's git would run
	room           int64           // bytes that may yet be added to the original
}

// A pair has nil for a side that lacks the path.
type pair struct{ original, copy fs.FileInfo }

// Sync starts from the copy at dest, in which no code has run yet. Code knows
// it by the path guest.
func (p *Plan) Sync(ctx context.Context, dest, guest string) (s *Sync, err error) {
	s = &Sync{plan: p, guest: guest, seen: map[string]pair{}, private: map[string]bool{}, made: map[string]bool{}, room: maxBytes}
	s.hooks, err = hostgit.Hooks(ctx, p.root)
	if err != nil {
		return nil, err
	}
	s.original, err = os.OpenRoot(p.root)
	if err != nil {
		return nil, err
	}
	s.copy, err = os.OpenRoot(dest)
	if err != nil {
		return nil, errors.Join(err, s.original.Close())
	}
	for _, name := range slices.Concat(p.Built, p.Venvs) {
		s.private[name] = true
	}
	originals := p.sources()
	for name, info := range s.walkCopy() {
		if originals[name] == nil && !info.IsDir() { // the toolchain has put it there
			s.private[name] = true
		} else {
			s.seen[name] = pair{originals[name], info}
		}
	}
	return s, nil
}

// Close releases both directories.
func (s *Sync) Close() error { return errors.Join(s.original.Close(), s.copy.Close()) }

// sources returns the entries that are kept alike, by name.
func (p *Plan) sources() map[string]fs.FileInfo {
	found := map[string]fs.FileInfo{}
	for _, e := range p.entries {
		if e.built == "" {
			found[e.name] = e.info
		}
	}
	return found
}

// walkCopy takes what it cannot read for unchanged, never for deleted.
func (s *Sync) walkCopy() map[string]fs.FileInfo {
	found := map[string]fs.FileInfo{}
	_ = fs.WalkDir(s.copy.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = d.Info()
		}
		switch {
		case err != nil:
			for known, was := range s.seen {
				if was.copy != nil && (name == "." || Under(known, name)) {
					found[known] = was.copy
				}
			}
		case name == ".":
		case s.private[name] || isGit(name) || isCache(name) && s.seen[name].copy == nil || isSpecial(d):
			if d.IsDir() {
				return fs.SkipDir
			}
		default:
			found[name] = info
		}
		return nil
	})
	return found
}

// A Report tells what came of one run of a [Sync].
type Report struct {
	// Refused names the copy's changes that the original did not get, each with
	// the reason, but for files that git ignores.
	Refused []string
	// Arrived names the files that had changed in the original.
	Arrived []string
	// BackupDir, if set, is a new directory with the uncommitted files that were deleted.
	BackupDir string
}

// Run gives each side the other's changes. Where both have changed, the
// original wins.
//
// Unless code has run since the last call, a file that the copy has lost is put
// back and not deleted: systems clear old files out of the temporary directory.
func (s *Sync) Run(ctx context.Context, codeRan bool) (Report, error) {
	s.report = Report{}
	var copies map[string]fs.FileInfo
	var walking sync.WaitGroup
	walking.Go(func() { copies = s.walkCopy() })
	plan := &Plan{root: s.plan.root, include: s.plan.include, exclude: s.plan.exclude, synced: s.seen}
	err := plan.scan(ctx)
	walking.Wait()
	if err != nil {
		return s.report, err
	}
	s.plan = plan
	originals := plan.sources()
	names := slices.Concat(slices.Collect(maps.Keys(originals)), slices.Collect(maps.Keys(copies)), slices.Collect(maps.Keys(s.seen)))
	slices.Sort(names)
	var in, out []change // into the copy, and out of it
	for _, name := range slices.Compact(names) {
		was, now := s.seen[name], pair{originals[name], copies[name]}
		switch edited := !same(now.copy, was.copy); {
		case !same(now.original, was.original):
			in = append(in, change{name: name, pair: now})
			delete(s.made, name)
			if isFile(now.original) || isFile(was.original) {
				s.report.Arrived = append(s.report.Arrived, name)
			}
			if edited && isFile(now.copy) {
				s.refuse(name, "it was changed there too")
			}
		case edited && now.copy == nil && (!codeRan || now.original == nil):
			in = append(in, change{name: name, pair: now})
		case edited:
			out = append(out, change{name: name, pair: now})
		}
	}
	out, undone, err := s.filter(ctx, out)
	if err != nil {
		return s.report, err
	}
	s.apply(out, toOriginal)
	in = append(in, undone...)
	slices.SortFunc(in, func(a, b change) int { return cmp.Compare(a.name, b.name) })
	s.apply(in, toCopy)
	return s.report, nil
}

func (s *Sync) refuse(name, reason string) {
	s.report.Refused = append(s.report.Refused, name+" ("+reason+")")
}

func isFile(info fs.FileInfo) bool { return info != nil && !info.IsDir() }

// A change is a path as it is now.
type change struct {
	name string
	pair
	text io.Reader // if set, what to write in place of the copy's content
}

// same reports whether an entry is unchanged. A directory's time says nothing of its own.
func same(a, b fs.FileInfo) bool {
	switch {
	case a == nil || b == nil:
		return a == nil && b == nil
	case a.IsDir() || b.IsDir():
		return a.IsDir() == b.IsDir()
	}
	return a.Mode() == b.Mode() && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && (runtime.GOOS == "windows" || os.SameFile(a, b))
}

// filter sorts the copy's changes, which are in order, into those that the original
// gets and those to take back in the copy. A new file that is refused stays there.
func (s *Sync) filter(ctx context.Context, changes []change) (allowed, undone []change, err error) {
	ignored, err := s.ignored(ctx, changes)
	if err != nil {
		return nil, nil, err
	}
	for _, c := range changes {
		if s.private[path.Dir(c.name)] || ignored[c.name] {
			s.private[c.name] = true
			continue
		}
		reason := s.refusal(&c)
		if reason == "" {
			allowed = append(allowed, c)
			continue
		}
		s.refuse(c.name, reason)
		if c.original == nil {
			s.seen[c.name] = c.pair
		} else {
			undone = append(undone, c)
		}
	}
	return allowed, undone, nil
}

// ignored returns the new paths that the original's git would ignore.
func (s *Sync) ignored(ctx context.Context, changes []change) (map[string]bool, error) {
	var names []string
	for _, c := range changes {
		if c.original != nil || c.copy == nil || s.plan.include.match(c.name) {
			continue
		}
		name := c.name
		if c.copy.IsDir() {
			name += "/"
		}
		// git refuses to look through a link, and such a path is not written anyway.
		if direct(s.original, path.Dir(name)) == nil {
			names = append(names, name)
		}
	}
	return s.plan.Tree.WouldIgnore(ctx, names)
}

// refusal says why the original must not get a change, if it must not.
func (s *Sync) refusal(c *change) string {
	isDir := c.copy != nil && c.copy.IsDir()
	lower := strings.ToLower(c.name)
	touches := func(hook string) bool {
		hook = strings.ToLower(hook)
		return Under(lower, hook) || Under(hook, lower) && !isDir // a link could stand for a folder above
	}
	if c.original == nil {
		if parent, known := s.seen[path.Dir(c.name)]; known && parent.original == nil {
			return "its folder is left out"
		}
		// A folder that holds only ignored files, such as old bytecode, can take new ones.
		merges := isDir && Under(c.name, s.plan.Ignored...)
		if info, err := s.original.Lstat(c.name); err == nil && (!merges || !info.IsDir()) {
			return "it would replace something that is left out"
		}
	}
	switch {
	case s.plan.include.match(c.name):
		return ""
	case slices.ContainsFunc(s.hooks, touches):
		return "git would run it on the host"
	case c.original == nil && (namedSecret(c.name, isDir) || s.plan.exclude.match(c.name)):
		return "such files are left out"
	case path.Base(lower) == ".gitignore" && !s.onlyAddsRules(c) && s.hidesBelow(path.Dir(c.name)):
		return "it could uncover ignored files; rules may only be added"
	}
	return ""
}

// hidesBelow reports whether something in dir is left out because git ignores it.
func (s *Sync) hidesBelow(dir string) bool {
	return slices.ContainsFunc(s.plan.Ignored, func(name string) bool { return dir == "." || Under(name, dir) || Under(dir, name) })
}

const maxIgnoreFile = 1 << 20

// onlyAddsRules reports whether a changed .gitignore ignores all that it did. It
// pins the text that it has read, since the copy can change before it is written back.
func (s *Sync) onlyAddsRules(c *change) bool {
	file, err := openRegular(s.copy, c.name)
	if err != nil {
		return false
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxIgnoreFile))
	if err != nil || c.copy == nil || !c.copy.Mode().IsRegular() || c.copy.Size() != int64(len(text)) {
		return false
	}
	old, _ := s.original.ReadFile(c.name)
	wanted := rules(old)
	for _, rule := range rules(text) {
		if len(wanted) > 0 && rule == wanted[0] {
			wanted = wanted[1:]
		} else if strings.HasPrefix(rule, "!") {
			return false
		}
	}
	c.text = bytes.NewReader(text)
	return len(wanted) == 0
}

// rules returns the lines of an ignore file that are not blank or comments.
func rules(text []byte) []string {
	lines := strings.Split(strings.ReplaceAll(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n", "\n"), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" || line[0] == '#' })
}

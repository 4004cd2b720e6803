package mirror

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/agentsmith/agentsmith/internal/cachedir"
	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/internal/secretfile"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// A Sync keeps a work tree and its copy alike, in what a [Plan] copies but for
// [Plan.Built]. The copy is hostile, and may be changing. A Sync is not safe for
// concurrent use.
type Sync struct {
	plan    *Plan           // the latest
	roots   [2]*os.Root     // by side
	seen    map[string]pair // how each path was when it was last alike on both sides
	private map[string]bool // what stays in the copy, and is not looked at again
	made    map[string]bool // what the original has only since the copy made it
	report  Report          // of the run under way
	paths   [2]string       // by side, what its links may call the root
	hooks   []string        // the paths that the original's git would run
	room    int64           // bytes that may yet be added to the original
}

// A side is the work tree or its copy.
type side int

const original, copied side = 0, 1

func (s side) other() side { return 1 - s }

// A pair holds a path's state by side, or nil for a side that lacks the path.
type pair [2]fs.FileInfo

// Sync starts from the copy at dest, in which no code has run yet. Code knows
// it by the path guest.
func (p *Plan) Sync(ctx context.Context, dest, guest string) (s *Sync, err error) {
	s = &Sync{plan: p, paths: [2]string{p.root, guest}, seen: map[string]pair{}, private: map[string]bool{}, made: map[string]bool{}, room: maxBytes}
	s.hooks, err = hostgit.Hooks(ctx, p.root)
	if err != nil {
		return nil, err
	}
	s.roots[original], err = os.OpenRoot(p.root)
	if err != nil {
		return nil, err
	}
	s.roots[copied], err = os.OpenRoot(dest)
	if err != nil {
		return nil, errors.Join(err, s.roots[original].Close())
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
func (s *Sync) Close() error { return errors.Join(s.roots[original].Close(), s.roots[copied].Close()) }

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
	_ = fs.WalkDir(s.roots[copied].FS(), ".", func(name string, d fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = d.Info()
		}
		switch {
		case err != nil:
			for known, was := range s.seen {
				if was[copied] != nil && (name == "." || Under(known, name)) {
					found[known] = was[copied]
				}
			}
		case name == ".":
		case s.private[name] || isGit(name) || isCache(name) && s.seen[name][copied] == nil || isSpecial(d):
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
		switch edited := !same(now[copied], was[copied]); {
		case !same(now[original], was[original]):
			in = append(in, change{name: name, on: now})
			delete(s.made, name)
			if isFile(now[original]) || isFile(was[original]) {
				s.report.Arrived = append(s.report.Arrived, name)
			}
			if edited && isFile(now[copied]) {
				s.refuse(name, "it was changed there too")
			}
		case edited && now[copied] == nil && (!codeRan || now[original] == nil):
			in = append(in, change{name: name, on: now})
		case edited:
			out = append(out, change{name: name, on: now})
		}
	}
	out, undone, err := s.filter(ctx, out)
	if err != nil {
		return s.report, err
	}
	s.apply(out, original)
	in = append(in, undone...)
	slices.SortFunc(in, func(a, b change) int { return cmp.Compare(a.name, b.name) })
	s.apply(in, copied)
	return s.report, nil
}

func (s *Sync) refuse(name, reason string) {
	s.report.Refused = append(s.report.Refused, name+" ("+reason+")")
}

func isFile(info fs.FileInfo) bool { return info != nil && !info.IsDir() }

// A change is a path as it is now.
type change struct {
	name string
	on   pair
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
		if c.on[original] == nil {
			s.seen[c.name] = c.on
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
		if c.on[original] != nil || c.on[copied] == nil || s.plan.include.match(c.name) {
			continue
		}
		name := c.name
		if c.on[copied].IsDir() {
			name += "/"
		}
		// git refuses to look through a link, and such a path is not written anyway.
		if direct(s.roots[original], path.Dir(name)) == nil {
			names = append(names, name)
		}
	}
	return s.plan.Tree.WouldIgnore(ctx, names)
}

// refusal says why the original must not get a change, if it must not.
func (s *Sync) refusal(c *change) string {
	isDir := c.on[copied] != nil && c.on[copied].IsDir()
	lower := strings.ToLower(c.name)
	touches := func(hook string) bool {
		hook = strings.ToLower(hook)
		return Under(lower, hook) || Under(hook, lower) && !isDir // a link could stand for a folder above
	}
	if c.on[original] == nil {
		if parent, known := s.seen[path.Dir(c.name)]; known && parent[original] == nil {
			return "its folder is left out"
		}
		// A folder that holds only ignored files, such as old bytecode, can take new ones.
		merges := isDir && Under(c.name, s.plan.Ignored...)
		if info, err := s.roots[original].Lstat(c.name); err == nil && (!merges || !info.IsDir()) {
			return "it would replace something that is left out"
		}
	}
	switch {
	case s.plan.include.match(c.name):
		return ""
	case slices.ContainsFunc(s.hooks, touches):
		return "git would run it on the host"
	case c.on[original] == nil && (secretfile.Named(c.name, isDir) || s.plan.exclude.match(c.name)):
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
	file, err := openRegular(s.roots[copied], c.name)
	if err != nil {
		return false
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxIgnoreFile))
	if err != nil || c.on[copied] == nil || !c.on[copied].Mode().IsRegular() || c.on[copied].Size() != int64(len(text)) {
		return false
	}
	old, _ := s.roots[original].ReadFile(c.name)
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

// apply makes changes, which are in order, on the side dest. It reports those that
// the original did not get. What fails is tried again by the next run.
func (s *Sync) apply(changes []change, dest side) {
	// First what is in the way goes, the contents of a folder before the folder.
	errs := map[string]error{}
	for _, c := range slices.Backward(changes) {
		if from, to := c.on[dest.other()], c.on[dest]; to != nil && (from == nil || from.IsDir() != to.IsDir()) {
			if err := s.remove(c.name, dest); from != nil || !to.IsDir() {
				errs[c.name] = err
			}
		}
	}
	for _, c := range changes {
		if err := errs[c.name]; err == nil && c.on[dest.other()] != nil {
			errs[c.name] = s.put(c, dest)
		}
		if err := errs[c.name]; err != nil {
			if dest == original {
				s.refuse(c.name, err.Error())
			}
			continue
		}
		if dest == original && c.on[original] == nil {
			s.made[c.name] = true
		}
		c.on[dest], _ = s.roots[dest].Lstat(c.name)
		s.seen[c.name] = c.on
		if c.on == (pair{}) {
			delete(s.seen, c.name)
		}
		delete(s.private, c.name)
	}
}

// remove deletes an entry. A folder of the original's stays while it holds anything
// that is left out.
func (s *Sync) remove(name string, dest side) error {
	if err := direct(s.roots[dest], path.Dir(name)); err != nil {
		return err
	}
	if dest == copied {
		return s.roots[copied].RemoveAll(name)
	}
	if err := s.backUp(name); err != nil {
		return err
	}
	return s.roots[original].Remove(name)
}

// direct fails if a link or a file lies on the way to dir. A link can lead into .git.
func direct(root *os.Root, dir string) error {
	for ; dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err == nil && !info.IsDir() {
			return fmt.Errorf("%s is not a directory", dir)
		}
	}
	return nil
}

// put creates or replaces one entry, whole or not at all.
func (s *Sync) put(c change, dest side) error {
	target := s.roots[dest]
	from, to := c.on[dest.other()], c.on[dest]
	dir := path.Dir(c.name)
	if from.IsDir() {
		dir = c.name
	}
	if err := direct(target, dir); err != nil {
		return err
	}
	if err := target.MkdirAll(dir, 0o777); err != nil || from.IsDir() {
		return err
	}
	growth := from.Size()
	if to != nil {
		growth -= to.Size()
	}
	if dest == original && growth > s.room { // a file full of holes takes no room in the copy
		return fmt.Errorf("over %d GiB would have been added", maxBytes>>30)
	}
	temp := path.Join(dir, ".tmp-"+rand.Text())
	defer target.Remove(temp) //nolint:errcheck // it has usually been renamed
	if err := s.copyTo(temp, c, dest); err != nil {
		return err
	}
	if now, _ := target.Lstat(c.name); dest == original && now != nil && !same(now, to) {
		return errors.New("it was changed there too") // since the scan
	}
	// The new file gets the owner of the old one, as far as this user may. Package
	// tar is the standard library's one portable way to learn it.
	if old, err := tar.FileInfoHeader(to, ""); err == nil {
		_ = target.Lchown(temp, old.Uid, old.Gid)
	}
	err := target.Rename(temp, c.name)
	if err == nil && dest == original {
		s.room -= growth
	}
	return err
}

// copyTo writes the changed file or link to a new name on the other side.
func (s *Sync) copyTo(name string, c change, dest side) error {
	source, target := s.roots[dest.other()], s.roots[dest]
	from := c.on[dest.other()]
	if !from.Mode().IsRegular() {
		link, err := source.Readlink(c.name)
		if err != nil {
			return err
		}
		return target.Symlink(relative(link, s.paths[dest.other()], c.name), name)
	}
	if c.text != nil {
		return create(target.OpenFile, name, c.text, from)
	}
	file, err := openRegular(source, c.name)
	if err != nil {
		return err
	}
	defer file.Close()
	// Code may still be writing, and only this much was charged to room.
	return create(target.OpenFile, name, io.LimitReader(file, from.Size()), from)
}

// openRegular does not wait for a pipe that has taken a file's place.
func openRegular(root *os.Root, name string) (*os.File, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(errors.New("it is no longer a file"), file.Close())
	}
	return file, nil
}

// backUp saves a file that the original is about to lose, unless git has it or the
// copy made it. Code may only have moved it, to a path that the original does not get.
func (s *Sync) backUp(name string) error {
	info := s.seen[name][original]
	if s.made[name] || info == nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := s.roots[original].Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if s.plan.Tree.Holds(name, file, info.Size()) {
		return nil
	}
	if s.report.BackupDir == "" {
		dir, err := cachedir.Dated("removed")
		if err == nil {
			err = os.MkdirAll(dir, 0o700)
		}
		if err != nil {
			return err
		}
		s.report.BackupDir = dir
	}
	return textfile.Replace(filepath.Join(s.report.BackupDir, name), func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(file, 0, info.Size()))
		return err
	})
}

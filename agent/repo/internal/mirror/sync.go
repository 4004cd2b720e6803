package mirror

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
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
	guest          string
	hooks          []string
	room           int64 // bytes that may yet be added to the original
}

// A pair has nil for a side that lacks the path.
type pair struct{ original, copy fs.FileInfo }

// Sync starts from the copy at dest, in which no code has run yet. Code knows
// it by the path guest.
func (p *Plan) Sync(ctx context.Context, dest, guest string) (s *Sync, err error) {
	s = &Sync{plan: p, guest: guest, seen: map[string]pair{}, private: map[string]bool{}, made: map[string]bool{}, room: MaxBytes}
	if s.hooks, err = hostgit.Hooks(ctx, p.root); err != nil {
		return nil, err
	}
	if s.original, err = os.OpenRoot(p.root); err != nil {
		return nil, err
	}
	if s.copy, err = os.OpenRoot(dest); err != nil {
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
				if was.copy != nil && (name == "." || under(known, name)) {
					found[known] = was.copy
				}
			}
		case name == ".":
		case s.private[name] || isGit(name) || isCache(name) && s.seen[name].copy == nil || d.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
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
	// KeptIn, if set, is a new directory with the uncommitted files that were deleted.
	KeptIn string
}

// Run carries each side's changes to the other. Where both have changed, the
// original wins.
//
// Unless code has run since the last call, a file that the copy has lost is put
// back and not deleted: systems clear old files out of the temporary directory.
func (s *Sync) Run(ctx context.Context, codeRan bool) (_ Report, err error) {
	s.report = Report{}
	var copies map[string]fs.FileInfo
	var walking sync.WaitGroup
	walking.Go(func() { copies = s.walkCopy() })
	plan := &Plan{root: s.plan.root, include: s.plan.include, exclude: s.plan.exclude, synced: s.seen}
	err = plan.scan(ctx)
	if walking.Wait(); err != nil {
		return s.report, err
	}
	s.plan = plan
	originals := plan.sources()
	names := slices.Concat(slices.Collect(maps.Keys(originals)), slices.Collect(maps.Keys(copies)), slices.Collect(maps.Keys(s.seen)))
	slices.Sort(names)
	var in, out []change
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
	out, undone, err := s.vet(ctx, out)
	if err != nil {
		return s.report, err
	}
	s.carry(out, toOriginal)
	in = append(in, undone...)
	slices.SortFunc(in, func(a, b change) int { return cmp.Compare(a.name, b.name) })
	s.carry(in, toCopy)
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

func same(a, b fs.FileInfo) bool {
	switch {
	case a == nil || b == nil:
		return a == nil && b == nil
	case a.IsDir() || b.IsDir():
		return a.IsDir() == b.IsDir()
	}
	return a.Mode() == b.Mode() && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && (runtime.GOOS == "windows" || os.SameFile(a, b))
}

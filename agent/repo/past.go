package repo

// This file gives a [Copy] the history of the original and of its submodules.

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/agent/repo/internal/history"
	"github.com/agentsmith/agentsmith/agent/repo/internal/mirror"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostfs"
)

// A past holds the histories that all copies of one original share. Its zero value has none.
type past struct {
	store      string // the directory of all, which sandboxes may only read
	head       string
	main       *history.History
	submodules map[string]*history.History
	notes      []string
	cut        bool // some history lacks its older commits
}

// readPast saves the histories in store. A repair can do without one, so a failure is only noted.
func readPast(ctx context.Context, o origin, submodules []string, censor *mirror.Censor, store string) past {
	p := past{store: store, head: o.head, submodules: map[string]*history.History{}}
	if o.head == "" {
		return p
	}
	if runtime.GOOS == "windows" { // where a container cannot have the store at the host's path
		return past{notes: []string{"the copy has no history on Windows"}}
	}
	read := func(o origin, dir string, limits history.Limits) *history.History {
		source := history.Source{Root: o.root, Head: o.head, Uncommitted: o.uncommitted, Censor: censor.In(dir), Limits: limits}
		h, err := history.Read(ctx, source, filepath.Join(store, strconv.Itoa(slices.Index(submodules, dir)+1)))
		if err != nil {
			p.notes = append(p.notes, noHistory(dir, err))
			return nil
		}
		p.note(historyOf(dir), h)
		return h
	}
	p.main = read(o, "", history.DefaultLimits(1))
	for _, dir := range submodules {
		root := filepath.Join(o.root, dir)
		if p.main == nil || !censor.Copies(dir) || !hostfs.Exists(root, ".git") {
			continue
		}
		sub, err := readOrigin(ctx, root)
		if err != nil || sub.root != root || sub.head == "" {
			continue // its files are copied all the same
		}
		if h := read(sub, dir, history.DefaultLimits(len(submodules))); h != nil {
			p.submodules[dir] = h
		}
	}
	return p
}

func noHistory(dir string, err error) string {
	return historyOf(dir) + " is left out: " + clip.Line(err.Error(), 300)
}

func historyOf(dir string) string {
	if dir == "" {
		return "the history"
	}
	return "the history of " + dir
}

// note says what a history lacks.
func (p *past) note(which string, h *history.History) {
	if h.Cut {
		p.cut = true
		p.notes = append(p.notes, which+" is cut to its latest "+counted(h.Commits, "commit"))
	}
	if len(h.Secret) > 0 {
		p.notes = append(p.notes, "left out of "+which+" as secret, ignored or excluded: "+some(h.Secret))
	}
	if h.Lacking > 0 {
		p.notes = append(p.notes, "left out of "+which+" as too large or not fetched: "+counted(h.Lacking, "file version"))
	}
}

// stores returns what a sandbox must be able to read.
func (p past) stores() []string {
	if p.main == nil {
		return nil
	}
	return []string{p.store}
}

// seed returns the arguments with which snapshot.take borrows the files that HEAD has.
func (p past) seed() params {
	if p.main == nil {
		return nil
	}
	return params{"objects": p.main.Objects, "commit": p.head}
}

// initGit makes Dir a repository, with none of the user's remotes, hooks or settings.
func (c *Copy) initGit(ctx context.Context) error {
	ignored := slices.Concat(c.origin.ignored, c.plan.Built, c.plan.Absent())
	whole := history.Tree{Dir: c.Dir, Ignored: ignored, Tracks: c.plan.Tree.Tracks}
	if c.past.main == nil {
		return history.Init(ctx, whole)
	}
	err := c.past.attach(ctx, whole)
	if err == nil || ctx.Err() != nil {
		return err
	}
	for _, dir := range append(slices.Collect(maps.Keys(c.past.submodules)), ".") {
		if err := os.RemoveAll(filepath.Join(c.Dir, dir, ".git")); err != nil {
			return err
		}
	}
	c.past, c.Notes = past{}, append(c.Notes, noHistory("", err))
	return history.Init(ctx, whole)
}

func (p past) attach(ctx context.Context, whole history.Tree) error {
	// A submodule comes first, since the commit that it is at is a part of the whole.
	for dir, h := range p.submodules {
		part := history.Tree{Dir: filepath.Join(whole.Dir, dir), Tracks: func(name string) bool { return whole.Tracks(path.Join(dir, name)) }}
		for _, name := range whole.Ignored {
			if name, ok := strings.CutPrefix(name, dir+"/"); ok {
				part.Ignored = append(part.Ignored, name)
			}
		}
		if err := h.Attach(ctx, part); err != nil {
			return err
		}
	}
	return p.main.Attach(ctx, whole)
}

// counted words a number of things, as in "6,100 files".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits + " " + noun
}

package history

// This file decides how far back a history goes.

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/internal/set"
)

// A reader chooses what a history holds.
type reader struct {
	Source
	user hostgit.Git // in the user's repository
	git  hostgit.Git // in one that has only its objects
}

// A commit is a line of the log.
type commit struct {
	id, tree string
	parents  []string
}

// A selection is the newest part of a history.
type selection struct {
	log     []commit
	shallow []string // those of them whose parents are not kept
	cut     bool     // the user's history has more
	*inventory
}

// choose returns as much of the history as the limits allow.
func (r *reader) choose(ctx context.Context) (*selection, error) {
	log, err := r.log(ctx, "", "--max-count="+strconv.Itoa(r.Limits.Commits+1), r.Head)
	if err != nil {
		return nil, err
	}
	depth := min(len(log), r.Limits.Commits)
	if depth < len(log) {
		log, err = r.logToTags(ctx, depth)
		if err != nil {
			return nil, err
		}
	}
	s := new(selection)
	s.inventory, err = r.fit(ctx, log[:depth])
	if err != nil {
		return nil, err
	}
	edge, err := r.edgeOf(ctx, log)
	if err != nil {
		return nil, err
	}
	s.log = slices.Concat(log, edge)
	// It fails unless the user's own clone is shallow.
	userShallow, _ := os.ReadFile(filepath.Join(r.git.Dir, "shallow"))
	ends := set.Of(strings.Fields(string(userShallow)))
	for i, c := range s.log {
		isCut := i >= len(log) && len(c.parents) > 0
		if isCut || ends[c.id] {
			s.shallow = append(s.shallow, c.id)
		}
		s.cut = s.cut || isCut || s.byID[c.tree] == nil
	}
	return s, nil
}

// fit returns the inventory of as many of the newest commits as the limits allow.
func (r *reader) fit(ctx context.Context, log []commit) (*inventory, error) {
	for depth := len(log); ; {
		edge, err := r.edgeOf(ctx, log[:depth])
		if err != nil {
			return nil, err
		}
		inv := &inventory{reader: r, byID: map[string]*object{}, commits: depth + len(edge), depth: depth, fits: depth}
		err = inv.take(ctx, log[:depth], edge)
		switch {
		case depth == 0 || ctx.Err() != nil || err == nil && inv.fits == depth:
			return inv, err
		case err != nil: // a partial clone may lack all trees but HEAD's
			depth = 0
		default: // with room for the commits at the new edge
			depth = inv.fits * 3 / 4
		}
	}
}

// log lists commits, the newest first.
func (r *reader) log(ctx context.Context, stdin string, args ...string) ([]commit, error) {
	output, err := r.git.Run(ctx, stdin, append([]string{"log", "--format=%H %T %P"}, args...)...)
	var log []commit
	for line := range strings.Lines(output) {
		ids := strings.Fields(line)
		log = append(log, commit{ids[0], ids[1], ids[2:]})
	}
	return log, err
}

// logToTags returns the newest commits: at least so many, and all that git describe
// reads, with or without --tags. That counts the commits since a tag, so it must see
// where each line of them joins the tag's own history.
func (r *reader) logToTags(ctx context.Context, least int) ([]commit, error) {
	log, err := r.log(ctx, "", "--max-count="+strconv.Itoa(max(r.Limits.CommitsToTag, least)), r.Head)
	if err != nil {
		return nil, err
	}
	for _, which := range []string{"--tags", "--no-tags"} {
		tag, err := r.user.Line(ctx, "describe", which, "--abbrev=0", r.Head)
		if err != nil {
			break // there is none
		}
		since, _ := r.user.Run(ctx, "", "rev-list", "--boundary", r.Head, "^refs/tags/"+tag)
		needed := set.Of(strings.Fields(strings.ReplaceAll(since, "-", "")))
		last := slices.IndexFunc(log, func(c commit) bool {
			delete(needed, c.id)
			return len(needed) == 0
		})
		least = max(least, last+1) // a tag beyond the log counts for nothing
	}
	return log[:min(least, len(log))], nil
}

// edgeOf returns the parents that the newest part of the log lacks, or HEAD if that part
// is empty. A history ends at these. Were it to end at their children, a recent merge of
// an old branch would lose both its parents, and the main line with them.
func (r *reader) edgeOf(ctx context.Context, newest []commit) ([]commit, error) {
	parents := []string{r.Head}
	for _, c := range newest {
		parents = append(parents, c.parents...)
	}
	kept := set.Of(idsOf(newest))
	beyond := slices.DeleteFunc(parents, func(id string) bool { return kept[id] })
	if len(beyond) == 0 {
		return nil, nil
	}
	return r.log(ctx, string(lines(beyond...)), "--no-walk", "--stdin")
}

func idsOf(commits []commit) (ids []string) {
	for _, c := range commits {
		ids = append(ids, c.id)
	}
	return ids
}

// Package history gives a sandboxed copy of a work tree the commits that led to it.
//
// [Read] writes a store of git objects that holds HEAD's ancestors and their tags,
// and nothing else of the repository. [History.Attach] makes a copy of the work tree
// a repository that borrows from that store, so any number of copies share it, and
// it can be read-only.
//
// Commits keep their ids, since tests and issues name them. So a file that the
// model must not read cannot be taken out of the trees. Its content is withheld
// instead, and a short stand-in is filed under the same id. Git checks ids only in
// fsck and in transfers, so log, blame, stash and the rest go on working.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/internal/set"
)

// A Source is a user's repository. Its paths are from Root, with slashes.
type Source struct {
	Root string
	Head string // the id of the commit that is checked out
	// Uncommitted lists what is changed, staged or untracked.
	Uncommitted []string
	Censor      Censor
	Limits      Limits
}

// A Censor knows what is kept from the model, as a mirror.Censor does.
type Censor interface {
	// Hidden returns those of names of which no version may be shown.
	Hidden(ctx context.Context, names []string) (map[string]bool, error)
	// Suspects reports whether a version of a file has to be read before it is
	// shown, and Rejects whether the content is then secret.
	Suspects(name string) bool
	Rejects(name string, content []byte) bool
}

// Limits bound the time and the disk that a history takes. HEAD is always kept.
type Limits struct {
	// Commits are kept with their files. If git describe needs more, up to
	// CommitsToTag are kept, and the older ones seem to have no files.
	Commits, CommitsToTag int
	// Objects counts the versions of files and folders.
	Objects int
	// Stored counts the compressed bytes of earlier versions, and Searched the
	// plain bytes that are read for secrets.
	Stored, Searched int64
	// File is the size above which an earlier version is withheld.
	File int64
}

// DefaultLimits returns limits that cost seconds, for each of so many repositories.
func DefaultLimits(repositories int) Limits {
	n := int64(repositories)
	return Limits{
		Commits: 3000 / repositories, CommitsToTag: 50_000 / repositories, Objects: 500_000 / repositories,
		Stored: 512 << 20 / n, Searched: 2 << 30 / n, File: 16 << 20,
	}
}

// A History is a store of objects, and what a repository needs to use it.
type History struct {
	// Objects is the directory of the true objects, without the stand-ins.
	Objects string
	// Commits counts those that have their files, and Cut reports that there were more.
	Commits int
	Cut     bool
	// Secret names the files of which a version is withheld as secret or left out.
	// Lacking counts the versions that are too large, or that a partial clone has not fetched.
	Secret  []string
	Lacking int

	head, branch string // branch is a full name, or "" if HEAD is detached
	uncommitted  map[string]bool
	hidden       map[string]bool
	standIns     string   // their directory
	tags         string   // as in packed-refs
	shallow      []string // the commits whose parents are not kept
	settings     string   // lines for the section core
	read         time.Time
}

// Read saves the history of a repository in the new directory store.
func Read(ctx context.Context, source Source, store string) (*History, error) {
	h := &History{
		Objects: filepath.Join(store, "objects"), standIns: filepath.Join(store, "stand-ins"),
		head: source.Head, uncommitted: set.Of(source.Uncommitted), read: time.Now(),
	}
	user := hostgit.Git{Dir: source.Root, Env: []string{"GIT_NO_LAZY_FETCH=1", "GIT_NO_REPLACE_OBJECTS=1"}}
	h.branch, _ = user.Line(ctx, "symbolic-ref", "--quiet", "HEAD") // it fails if HEAD is detached
	h.settings = settings(ctx, user, h.head)

	r := &reader{Source: source, user: user, git: h.bare(store + ".reading")}
	defer os.RemoveAll(r.git.Dir)
	if err := h.borrow(ctx, user, r.git); err != nil {
		return nil, err
	}
	chosen, err := r.choose(ctx)
	if err != nil {
		return nil, err
	}
	h.Commits, h.Cut, h.shallow, h.hidden = chosen.commits, chosen.cut, chosen.shallow, chosen.hidden
	h.tags = tagsOn(ctx, user, set.Of(idsOf(chosen.log)))
	return h, h.save(ctx, r.git, chosen)
}

// plain returns a git for a repository of our own making, which no setting of the user's reaches.
func (h *History) plain(dir string) hostgit.Git {
	format := "sha1"
	if len(h.head) == 64 {
		format = "sha256"
	}
	return hostgit.Plain(dir, "GIT_DEFAULT_HASH="+format)
}

func (h *History) bare(dir string) hostgit.Git {
	g := h.plain(dir)
	g.Env = append(g.Env, "GIT_DIR=.")
	return g
}

// borrow makes g a repository that has the user's objects and nothing else. It has no
// remote from which a partial clone could fetch, and no replacement or graft that
// could pass off another branch as an ancestor.
func (h *History) borrow(ctx context.Context, user, g hostgit.Git) error {
	common, err := user.Line(ctx, "rev-parse", "--git-common-dir")
	if err != nil {
		return err
	}
	if !filepath.IsAbs(common) {
		common = filepath.Join(user.Dir, common)
	}
	if err := write(filepath.Join(g.Dir, "objects", "info", "alternates"), lines(filepath.Join(common, "objects"))); err != nil {
		return err
	}
	if shallow, err := os.ReadFile(filepath.Join(common, "shallow")); err == nil {
		if err := write(filepath.Join(g.Dir, "shallow"), shallow); err != nil {
			return err
		}
	}
	_, err = g.Run(ctx, "", "init", "--quiet", "--bare", "--template=")
	return err
}

// settings returns the few that decide whether a file counts as changed, and the
// length of a short id, which git derives from the size of the whole repository.
func settings(ctx context.Context, user hostgit.Git, head string) (text string) {
	found, _ := user.List(ctx, "", "config", "-z", "--get-regexp", `^core\.(autocrlf|eol|filemode)$`) // it fails if there are none
	for _, setting := range found {
		name, value, _ := strings.Cut(strings.ToLower(setting), "\n")
		if slices.Contains(strings.Fields("true false yes no on off 1 0 input lf crlf native"), value) {
			text += fmt.Sprintf("\t%s = %s\n", strings.TrimPrefix(name, "core."), value)
		}
	}
	if short, err := user.Line(ctx, "rev-parse", "--short", head); err == nil {
		text += fmt.Sprintf("\tabbrev = %d\n", len(short))
	}
	return text
}

// tagsOn returns the tags that lead to one of commits, as lines of packed-refs.
func tagsOn(ctx context.Context, user hostgit.Git, commits map[string]bool) string {
	listing, _ := user.Run(ctx, "", "show-ref", "--tags", "--dereference") // it fails if there are none
	var kept strings.Builder
	var tag string
	// The line of an annotated tag is followed by one for what it leads to.
	for line := range strings.Lines(listing) {
		if !strings.HasSuffix(line, "^{}\n") {
			tag = line
		}
		if id, _, _ := strings.Cut(line, " "); commits[id] {
			kept.WriteString(tag)
		}
	}
	return kept.String()
}

// save writes the chosen objects as one pack, and the stand-ins beside it.
func (h *History) save(ctx context.Context, g hostgit.Git, chosen *selection) error {
	kept := idsOf(chosen.log)
	var emptied, withheld []string
	for _, c := range chosen.log {
		if chosen.byID[c.tree] == nil {
			emptied = append(emptied, c.tree)
		}
	}
	for _, o := range chosen.objects {
		switch {
		case o.secret != "":
			h.Secret = append(h.Secret, o.secret)
		case o.lacking:
			h.Lacking++
		default:
			kept = append(kept, o.id)
			continue
		}
		withheld = append(withheld, o.id)
	}
	slices.Sort(h.Secret)
	h.Secret = slices.Compact(h.Secret)

	pack := filepath.Join(h.Objects, "pack", "pack")
	err := errors.Join(os.MkdirAll(filepath.Dir(pack), 0o777), write(filepath.Join(g.Dir, "packed-refs"), []byte(h.tags)))
	if err != nil {
		return err
	}
	// Git reuses the deltas that it has, but only against objects that are in the pack too.
	_, err = g.Run(ctx, string(lines(kept...)), "pack-objects", "--quiet", "--window=0", "--compression=1", "--delta-base-offset", "--include-tag", pack)
	return cmp.Or(err, writeStandIns(ctx, h.standIns, withheld, "blob", standIn), writeStandIns(ctx, h.standIns, emptied, "tree", ""))
}

// write writes a file and its directory. None needs to outlast a crash.
func write(file string, content []byte) error {
	return cmp.Or(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, content, 0o666))
}

func lines(items ...string) []byte {
	return []byte(strings.Join(append(slices.Clip(items), ""), "\n"))
}

package history

// This file lists the trees and blobs of some commits, and decides which are withheld.

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/internal/set"
)

// An object is a version of a file or a folder.
type object struct {
	id string
	// names are the paths at which a file has stood. A folder has none.
	// The first atHead of them are where HEAD has it.
	names  []string
	atHead int
	// age is the place in the log of the newest commit that brought it.
	age          int
	size, stored int64
	secret       string // the one of names for which it is withheld
	lacking      bool   // it is withheld as too large, or the repository has not got it
}

// An inventory holds the objects of the newest depth commits and of their edge.
type inventory struct {
	*reader
	objects []*object // by age
	byID    map[string]*object
	hidden  map[string]bool
	commits int // with the edge
	depth   int
	fits    int // is less than depth once a limit is passed, and the rest is then incomplete
}

// take fills the inventory. Each step is cheap beside the next, which it bounds.
func (inv *inventory) take(ctx context.Context, whole, edge []commit) error {
	if err := inv.listHead(ctx); err != nil {
		return err
	}
	if err := inv.listChanges(ctx, whole, edge); err != nil || inv.fits < inv.depth {
		return err
	}
	if err := inv.measure(ctx); err != nil {
		return err
	}
	suspects, err := inv.judgeNames(ctx)
	if err != nil {
		return err
	}
	inv.limit(inv.objects, inv.Limits.Stored, func(o *object) int64 { return o.stored })
	inv.limit(suspects, inv.Limits.Searched, func(o *object) int64 { return o.size })
	if inv.fits < inv.depth {
		return nil
	}
	return inv.judgeContents(ctx, suspects)
}

// add notes an entry of a tree. It returns nil for a deletion or a submodule.
func (inv *inventory) add(mode, id, name string, age int) *object {
	if mode == "000000" || mode == "160000" {
		return nil
	}
	o := inv.byID[id]
	if o == nil {
		o = &object{id: strings.Clone(id), age: age}
		inv.byID[o.id], inv.objects = o, append(inv.objects, o)
	}
	// A name that comes again costs less than the search for it would.
	if mode != treeMode && (o.names == nil || o.names[len(o.names)-1] != name) {
		o.names = append(o.names, name)
	}
	return o
}

const treeMode = "040000"

func (inv *inventory) listHead(ctx context.Context) error {
	entries, err := inv.git.List(ctx, "", "ls-tree", "-r", "-t", "-z", inv.Head)
	for _, entry := range entries {
		about, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(about) // MODE TYPE ID
		if o := inv.add(fields[0], fields[2], name, 0); o != nil {
			o.atHead = len(o.names)
		}
	}
	return err
}

// listChanges adds what each commit has and none of its parents has, and what each commit
// of the edge has and HEAD has not. That is every path at which an object ever stood,
// where rev-list --objects names only one: a copy of .env must be known for what it is.
func (inv *inventory) listChanges(ctx context.Context, whole, edge []commit) error {
	input := idsOf(whole)
	for _, c := range edge {
		input = append(input, c.id+" "+inv.Head) // in place of its parents
	}
	commits := slices.Concat(whole, edge)
	args := strings.Fields("diff-tree --stdin --always --root -r -t -c --raw -z --no-renames --no-abbrev")
	return inv.stream(ctx, input, args, func(output *bufio.Reader) error {
		for age, changes := -1, 0; ; changes++ {
			if changes > inv.Limits.Objects && inv.depth > 0 {
				inv.fits = min(age, inv.depth-1)
				return errEnough
			}
			record, err := output.ReadString(0)
			if err == io.EOF {
				return nil
			} else if err != nil {
				return err
			}
			// A commit's id is followed by its changes. Each has a colon for each parent, the
			// modes and then the ids in the parents and in the commit, a status, and a path.
			fields := strings.Fields(strings.TrimLeft(record, ":"))
			if record[0] != ':' {
				age++
				inv.add(treeMode, commits[age].tree, "", age)
				continue
			}
			name, err := output.ReadString(0)
			if err != nil {
				return err
			}
			inv.add(fields[len(fields)/2-1], fields[len(fields)-2], strings.TrimSuffix(name, "\x00"), age)
		}
	})
}

// measure finds the sizes of the files, and which the repository lacks.
func (inv *inventory) measure(ctx context.Context) error {
	files := slices.DeleteFunc(slices.Clone(inv.objects), func(o *object) bool { return o.names == nil })
	args := []string{"cat-file", "--buffer", "--batch-check=%(objectsize) %(objectsize:disk)"}
	return inv.stream(ctx, ids(files), args, func(output *bufio.Reader) error {
		for _, o := range files {
			line, err := output.ReadString('\n')
			if err != nil {
				return err
			}
			size, stored, _ := strings.Cut(strings.TrimSpace(line), " ")
			o.size, _ = strconv.ParseInt(size, 10, 64)
			o.stored, _ = strconv.ParseInt(stored, 10, 64)
			o.lacking = stored == "missing"
		}
		return nil
	})
}

// judgeNames withholds each file that has stood at a hidden path, and returns those
// whose content must be read.
func (inv *inventory) judgeNames(ctx context.Context) (suspects []*object, err error) {
	names := map[string]bool{}
	for _, o := range inv.objects {
		for _, name := range o.names {
			names[name] = true
		}
	}
	inv.hidden, err = inv.Censor.Hidden(ctx, slices.Collect(maps.Keys(names)))
	uncommitted := set.Of(inv.Uncommitted)
	for _, o := range inv.objects {
		shown := func(name string) bool { return !inv.hidden[name] && !uncommitted[name] }
		hidden := slices.IndexFunc(o.names, func(name string) bool { return inv.hidden[name] })
		switch {
		case o.lacking || o.size == 0: // a folder has no size
		case slices.ContainsFunc(o.names[:o.atHead], shown): // the copy has it anyway
		case hidden >= 0:
			o.secret = o.names[hidden]
		case o.size > inv.Limits.File:
			o.lacking = true
		case slices.ContainsFunc(o.names, inv.Censor.Suspects):
			suspects = append(suspects, o)
		}
	}
	return suspects, err
}

// limit lowers fits to the age at which the earlier versions among objects cost too much.
func (inv *inventory) limit(objects []*object, room int64, cost func(*object) int64) {
	for _, o := range objects {
		if o.atHead == 0 && o.secret == "" && !o.lacking {
			room -= cost(o)
		}
		if room < 0 && inv.depth > 0 {
			inv.fits = min(inv.fits, o.age, inv.depth-1)
			return
		}
	}
}

// judgeContents withholds those of suspects that hold a secret.
func (inv *inventory) judgeContents(ctx context.Context, suspects []*object) error {
	return inv.stream(ctx, ids(suspects), []string{"cat-file", "--buffer", "--batch=%(objectsize)"}, func(output *bufio.Reader) error {
		var content []byte
		for _, o := range suspects {
			if header, err := output.ReadString('\n'); err != nil || header != fmt.Sprintln(o.size) {
				return errors.Join(fmt.Errorf("cannot read %s of %s", o.id, o.names[0]), err)
			}
			content = slices.Grow(content[:0], int(o.size)+1)[:o.size+1] // git adds a newline
			if _, err := io.ReadFull(output, content); err != nil {
				return err
			}
			if at := slices.IndexFunc(o.names, func(name string) bool { return inv.Censor.Rejects(name, content[:o.size]) }); at >= 0 {
				o.secret = o.names[at]
			}
		}
		return nil
	})
}

func ids(objects []*object) (ids []string) {
	for _, o := range objects {
		ids = append(ids, o.id)
	}
	return ids
}

// errEnough ends a stream early, and is no failure.
var errEnough = errors.New("enough is read")

// stream runs git on some lines, for an output that is too large to hold.
func (r *reader) stream(ctx context.Context, input, args []string, read func(*bufio.Reader) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var stderr strings.Builder
	cmd := r.git.Command(ctx, args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(lines(input...)), &stderr
	cmd.Env = append(cmd.Env, "GIT_FLUSH=0")
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	readErr := read(bufio.NewReaderSize(output, 1<<16))
	if readErr != nil {
		stop()
	}
	err = cmp.Or(readErr, cmd.Wait())
	if err == nil || errors.Is(err, errEnough) {
		return nil
	}
	return fmt.Errorf("git %s: %s", args[0], cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
}

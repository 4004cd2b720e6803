package agent

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/internal/printed"
)

// Any call may turn out to be suspended, so all those before it are recorded whole. These
// bound the records of one step's code, and those of all earlier steps together.
const (
	maxRecords     = 10_000
	maxRecordBytes = 16 << 20
)

// A record is what a run remembers of a call, so that it need never make it again.
type record struct {
	ID     string `json:"id"`
	Digest string `json:"digest"` // of the tool's name and the arguments
	// Position counts from 1 among the calls that a reply lists. It is 0 for code's.
	Position int  `json:"position,omitempty"`
	ReadOnly bool `json:"read_only,omitempty"`

	Done bool `json:"done,omitempty"`
	// Value is JSON in a string, so that a database which sorts keys leaves it as it is.
	Value   string    `json:"value,omitempty"`
	Short   string    `json:"short,omitempty"` // what code prints in place of Value
	Error   *string   `json:"error,omitempty"`
	Pending []Pending `json:"pending,omitempty"` // the call itself, or those of its sub-agent

	reached bool // by the code, since the run was resumed
}

// outcome returns what a call that is done returned.
func (r *record) outcome() (Value, error) {
	if r.Error != nil {
		return nil, errors.New(*r.Error)
	}
	return Value(r.Value), nil
}

// forCode is outcome for the call that code made with ctx.
func (r *record) forCode(ctx context.Context) (Value, error) {
	printed.As(ctx, r.Short)
	return r.outcome()
}

func (r *record) size() int {
	if r.Error != nil {
		return len(*r.Error)
	}
	return len(r.Value) + len(r.Short)
}

// A journal holds the records that outlast their step.
type journal struct {
	// Past has the calls of each step whose code has run, by its number. With them a
	// new sandbox gets its variables back, unless some are Missing.
	Past    map[int][]*record `json:"past,omitempty"`
	Missing bool              `json:"missing,omitempty"`
	// Carried has the calls of steps that could not be resumed. The model is likely to
	// write them again, and each then counts once as the call that it was.
	Carried []*record `json:"carried,omitempty"`
	// Decisions are those whose calls have not been reached yet.
	Decisions []Decision `json:"decisions,omitempty"`
}

// remember adds the calls of a step whose code has ended. whole says that they are all
// of them, and that the code would make them again.
func (j *journal) remember(step int, calls []*record, whole bool) {
	if j.Missing {
		return
	}
	if j.Past == nil {
		j.Past = map[int][]*record{}
	}
	j.Past[step] = calls
	var count, size int
	for _, calls := range j.Past {
		count += len(calls)
		for _, r := range calls {
			size += r.size()
		}
	}
	if !whole || count > maxRecords || size > maxRecordBytes {
		j.Past, j.Missing = nil, true
	}
}

// carried takes the record of such a call out of those that are carried, if it is there.
func (j *journal) carried(digest string) *record {
	i := slices.IndexFunc(j.Carried, func(r *record) bool { return r.Digest == digest })
	if i < 0 {
		return nil
	}
	r := j.Carried[i]
	j.Carried = slices.Delete(j.Carried, i, i+1)
	return r
}

func (j *journal) hasDecision(p Pending) bool {
	return slices.ContainsFunc(j.Decisions, func(d Decision) bool { return d.ID == p.ID })
}

// approves reports whether the call with that id has a yes, and no result.
func (j *journal) approves(id string) bool {
	return slices.ContainsFunc(j.Decisions, func(d Decision) bool { return d.ID == id && d.Allow && len(d.Result) == 0 })
}

// decided takes the decisions on those calls out of the journal.
func (j *journal) decided(pending []Pending) (taken []Decision) {
	j.Decisions = slices.DeleteFunc(j.Decisions, func(d Decision) bool {
		wanted := slices.ContainsFunc(pending, func(p Pending) bool { return p.ID == d.ID })
		if wanted {
			taken = append(taken, d)
		}
		return wanted
	})
	return taken
}

// intact reports whether every record of j and p, which have been read from JSON, has
// either ended or waits. One that did neither would be made again.
func (j *journal) intact(p *progress) bool {
	all := slices.Clone(j.Carried)
	for _, calls := range j.Past {
		all = append(all, calls...)
	}
	if p != nil {
		all = append(all, p.Calls...)
	}
	return !slices.ContainsFunc(all, func(r *record) bool { return r == nil || r.Done == (len(r.Pending) > 0) })
}

// digestOf is the same for two calls that differ only in the order or the spacing of
// their arguments.
func digestOf(call ToolCall) string {
	decoder := json.NewDecoder(bytes.NewReader(call.Args))
	decoder.UseNumber()
	var value any
	args := call.Args
	if decoder.Decode(&value) == nil {
		args, _ = json.Marshal(value) // which sorts the keys
	}
	return hash(call.Name, string(args))
}

// callID names the nth such call of a step. It depends on the call, and not on its place
// alone: if a run is resumed twice and the model goes another way, two different calls
// must not share an idempotency key.
func callID(key string, step int, digest string, nth int) string {
	return "call_" + hash(key, step, digest, nth)
}

func hash(parts ...any) string {
	h := sha256.New()
	fmt.Fprintln(h, parts...)
	return hex.EncodeToString(h.Sum(nil)[:16])
}

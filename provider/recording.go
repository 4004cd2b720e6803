package provider

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// ErrNotRecorded is the error for a request to which a [Recording] has no reply.
var ErrNotRecorded = errors.New("no recorded reply")

// A Recording is a file of replies, each under a hash of its request and a name
// for the model. It is safe for concurrent use, and needs no closing.
//
// A reply from the file is labelled [OriginReplay]. It keeps the usage, attempts
// and latency of the call that was recorded, so that budgets bind as they did.
type Recording struct {
	path string

	mu sync.Mutex
	// replies holds each reply under its key and under anyKey, in the file's order.
	// They stay JSON, so that each replay gets a copy of its own.
	replies map[string][]json.RawMessage
	// mended is what the file must hold before a line is added to it, or nil.
	mended    []byte
	unwritten [][]byte // lines
}

// Record returns a provider that asks p and adds each reply to the file. The name
// keeps the replies of several models apart. Failures are not recorded. A reply
// that cannot be written is returned with a warning, and [Recording.Flush] fails
// until it has been.
func (r *Recording) Record(name string, p Provider) Provider { return r.record(name, p, false) }

// Cache returns a provider that answers from the file where it can, and is
// otherwise like [Recording.Record]. Equal requests get equal replies, so
// repeats of an experiment need a name each.
func (r *Recording) Cache(name string, p Provider) Provider { return r.record(name, p, true) }

func (r *Recording) record(name string, p Provider, cache bool) Provider {
	return wrap(func(ctx context.Context, req Request) (Reply, error) {
		key, err := requestKey(name, req)
		if err != nil {
			return Reply{}, err
		}
		if found := r.find(key); cache && len(found) > 0 {
			return replay(ctx, req, found[0])
		}
		reply, err := p.Complete(ctx, req)
		if err != nil {
			return reply, err
		}
		if err := r.add(key, reply); err != nil { // the reply is paid for: keep it
			reply.Warnings = append(slices.Clip(reply.Warnings), fmt.Sprintf("the reply was not recorded: %v", err))
		}
		return reply, nil
	}, p)
}

// Replay returns a provider that answers only from the file, and fails with
// [ErrNotRecorded] otherwise. A request that was recorded several times gets its
// replies in order, and after that the last.
func (r *Recording) Replay(name string) Provider {
	asked := map[string]int{} // guarded by r.mu
	return Func(func(ctx context.Context, req Request) (Reply, error) {
		key, err := requestKey(name, req)
		if err != nil {
			return Reply{}, err
		}
		r.mu.Lock()
		n := asked[key]
		asked[key]++
		r.mu.Unlock()
		found := r.find(key)
		if len(found) == 0 {
			return Reply{Origin: OriginReplay}, fmt.Errorf("%s: %w from %q to this request of %d messages", r.path, ErrNotRecorded, name, len(req.Messages))
		}
		return replay(ctx, req, found[min(n, len(found)-1)])
	})
}

// InOrder returns a provider that gives the file's replies one after another,
// whatever is asked, and then fails with [ErrNotRecorded]. It replays a run whose
// observations differ a little from one machine to the next.
func (r *Recording) InOrder() Provider {
	var asked atomic.Int64
	return Func(func(ctx context.Context, req Request) (Reply, error) {
		replies := r.find(anyKey)
		n := int(asked.Add(1))
		if n > len(replies) {
			return Reply{Origin: OriginReplay}, fmt.Errorf("%s: %w after the %d that it holds", r.path, ErrNotRecorded, len(replies))
		}
		return replay(ctx, req, replies[n-1])
	})
}

// anyKey is not valid UTF-8, and so the key of no entry.
const anyKey = "\xff"

func (r *Recording) find(key string) []json.RawMessage {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.replies[key]
}

// replay labels a recorded reply. Its wait on rate limits is not taken again, and so
// is not reported.
func replay(ctx context.Context, req Request, raw json.RawMessage) (Reply, error) {
	var reply Reply
	if err := errors.Join(ctx.Err(), json.Unmarshal(raw, &reply)); err != nil {
		return Reply{Origin: OriginReplay}, err
	}
	reply.Origin, reply.Waited, reply.Message.Role = OriginReplay, 0, RoleAssistant
	if req.OnDelta != nil {
		req.OnDelta(Delta{Text: reply.Message.Text, Reasoning: reply.Message.Reasoning})
	}
	return reply, nil
}

// requestKey hashes all that a model sees of a request. Providers' state is left
// out, since it follows from the replies and its spelling may not survive a file.
// Stored recordings depend on this hash, and so on the JSON of [Request].
func requestKey(name string, req Request) (string, error) {
	req.Messages = slices.Clone(req.Messages)
	for i := range req.Messages {
		req.Messages[i].State = nil
	}
	data, err := json.Marshal([]any{name, req})
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrBadRequest, err)
	}
	return fmt.Sprintf("%x", sha256.Sum256(data)), nil
}

const (
	recordingVersion = 1
	maxRecordingSize = 1 << 30
)

// An entry is one line of a recording.
type entry struct {
	Version int             `json:"version"`
	Key     string          `json:"key,omitempty"`
	Reply   json.RawMessage `json:"reply"`
}

// OpenRecording reads the recording at path, and creates it if there is none.
// It fails if the file cannot be written to.
func OpenRecording(path string) (*Recording, error) {
	if err := textfile.Append(path, nil); err != nil {
		return nil, err
	}
	return LoadRecording(path)
}

// LoadRecording reads the recording at path, which must exist. A last line that a
// crash cut short is ignored. A file of a newer version is refused.
func LoadRecording(path string) (*Recording, error) {
	raw, err := textfile.ReadBytes(path, path, maxRecordingSize)
	if err != nil {
		return nil, err
	}
	data, err := textfile.Decode(path, clip.WholeRunes(raw)) // a crash may have cut a character
	if err != nil {
		return nil, err
	}
	r := &Recording{path: path, replies: map[string][]json.RawMessage{}}
	whole, err := r.parse(data)
	if err != nil {
		return nil, err
	}
	// The file is left as it is until there is a reply to add.
	if !bytes.Equal(whole, raw) {
		r.mended = append([]byte{}, whole...)
	}
	return r, nil
}

// parse reads the entries in data, and returns the whole ones, ending in a line break.
func (r *Recording) parse(data []byte) (whole []byte, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	for decoder.More() {
		end := int(decoder.InputOffset())
		rest := bytes.TrimLeft(data[end:], " \t\n")
		var e entry
		err := decoder.Decode(&e)
		if errors.Is(err, io.ErrUnexpectedEOF) && torn(rest) {
			return data[:len(data)-len(rest)], nil
		}
		if e.Version > recordingVersion || err == nil { // a later version may have another form
			err = e.check()
		}
		if err != nil {
			return nil, textfile.At(r.path, textfile.Line(data, len(data)-len(rest)), err)
		}
		r.index(e)
	}
	if end := int(decoder.InputOffset()); len(bytes.TrimSpace(data[end:])) > 0 {
		return nil, textfile.At(r.path, textfile.Line(data, end), errors.New("a stray bracket"))
	}
	if len(data) > 0 && data[len(data)-1] != '\n' {
		data = append(data, '\n')
	}
	return data, nil
}

// torn reports whether rest is the start of a line that this version wrote.
func torn(rest []byte) bool {
	start := fmt.Appendf(nil, `{"version":%d,"key":`, recordingVersion)
	return !bytes.Contains(rest, []byte("\n")) && (bytes.HasPrefix(rest, start) || bytes.HasPrefix(start, rest))
}

func (e entry) check() error {
	switch {
	case e.Version > recordingVersion:
		return fmt.Errorf("the recording has version %d, and this program reads up to %d", e.Version, recordingVersion)
	case e.Version < 1:
		return errors.New(`not a recording: the field "version" is missing`)
	case !bytes.HasPrefix(e.Reply, []byte("{")):
		return errors.New(`the field "reply" must be an object`)
	}
	if err := json.Unmarshal(e.Reply, new(Reply)); err != nil {
		return fmt.Errorf(`field "reply": %w`, err)
	}
	return nil
}

func (r *Recording) index(e entry) {
	r.replies[anyKey] = append(r.replies[anyKey], e.Reply)
	r.replies[e.Key] = append(r.replies[e.Key], e.Reply)
}

func (r *Recording) add(key string, reply Reply) error {
	// <, > and & are left as they are, so that a call's arguments come back byte for
	// byte and the file stays readable.
	raw, err := textfile.Marshal(reply)
	if err != nil {
		return err
	}
	e := entry{recordingVersion, key, raw}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.index(e)
	r.unwritten = append(r.unwritten, fmt.Appendf(nil, `{"version":%d,"key":%q,"reply":%s}`+"\n", e.Version, e.Key, e.Reply))
	return r.flush()
}

// Flush writes the replies that could not be written when they came, as on a full
// disk. A nil error means that the file holds every reply so far.
func (r *Recording) Flush() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.flush(); err != nil {
		return fmt.Errorf("the recording lacks its last %d replies: %w", len(r.unwritten), err)
	}
	return nil
}

// flush writes in order, since a file with a gap would replay wrongly.
func (r *Recording) flush() error {
	for ; len(r.unwritten) > 0; r.unwritten = r.unwritten[1:] {
		if r.mended != nil {
			if err := textfile.Write(r.path, r.mended); err != nil {
				return err
			}
			r.mended = nil
		}
		if err := textfile.Append(r.path, r.unwritten[0]); err != nil {
			return err
		}
	}
	return nil
}

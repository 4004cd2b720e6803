package provider

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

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
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	raw, err := textfile.ReadAll(file, path, maxRecordingSize)
	if err != nil {
		return nil, err
	}
	data, err := textfile.Decode(path, wholeRunes(raw))
	if err != nil {
		return nil, err
	}
	r := &Recording{path: path, byKey: map[string][]int{}}
	whole, err := r.parse(data)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(whole, raw) {
		r.mended = append([]byte{}, whole...)
	}
	return r, nil
}

// wholeRunes drops the part of a character at which a crash may have ended data.
func wholeRunes(data []byte) []byte {
	for i := max(len(data)-utf8.UTFMax+1, 0); i < len(data); i++ {
		if !utf8.FullRune(data[i:]) {
			return data[:i]
		}
	}
	return data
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
		if e.Version > recordingVersion || err == nil {
			err = e.check()
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", r.path, lineAt(data, len(data)-len(rest)), err)
		}
		r.index(e)
	}
	if end := int(decoder.InputOffset()); len(bytes.TrimSpace(data[end:])) > 0 {
		return nil, fmt.Errorf("%s:%d: a stray bracket", r.path, lineAt(data, end))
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
	r.byKey[e.Key] = append(r.byKey[e.Key], len(r.replies))
	r.replies = append(r.replies, e.Reply)
}

func (r *Recording) add(key string, reply Reply) error {
	raw, err := jsonLine(reply)
	if err != nil {
		return err
	}
	e := entry{recordingVersion, key, raw}
	line, err := jsonLine(e)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.index(e)
	r.unwritten = append(r.unwritten, line)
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

// jsonLine leaves <, > and & as they are, so that a call's arguments come back
// byte for byte and the file stays readable.
func jsonLine(value any) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return b.Bytes(), err
}

package openai

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

// read takes a response's body. It goes by the first bytes and not by the
// content type: servers stream when not asked to, and answer a request for a
// stream with plain JSON.
func (a *answer) read(body io.Reader) error {
	r := bufio.NewReader(body)
	first, err := skipBlank(r)
	if errors.Is(err, io.EOF) {
		return errors.New("the response is empty")
	}
	if err != nil {
		return err
	}
	if isEventStream(first, r) {
		err = a.readEvents(r)
	} else {
		err = a.readWhole(r)
	}
	if err == nil {
		a.end()
	}
	return err
}

// skipBlank skips a byte order mark and the white space with which gateways keep
// a connection alive, and returns the next byte without taking it.
func skipBlank(r *bufio.Reader) (byte, error) {
	for {
		b, err := r.ReadByte()
		if err != nil {
			return 0, err
		}
		if bytes.IndexByte([]byte(" \t\r\n\xef\xbb\xbf"), b) < 0 {
			return b, r.UnreadByte()
		}
	}
}

func isEventStream(first byte, r *bufio.Reader) bool {
	if first == ':' {
		return true
	}
	start, _ := r.Peek(3) // a shorter body is no stream
	return containsAny(string(start), "dat", "eve", "id:", "ret")
}

func (a *answer) readWhole(r io.Reader) error {
	data, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	if err := a.add(data); err != nil {
		return err
	}
	if !a.chosen {
		return errorBody(data)
	}
	return nil
}

// readEvents reads server-sent events. A stream that ends with neither a finish
// reason nor [DONE] was cut, however cleanly the connection closed.
func (a *answer) readEvents(r *bufio.Reader) error {
	var event event
	for {
		line, err := r.ReadBytes('\n')
		data, failed := event.add(line)
		switch {
		case string(data) == "[DONE]" && a.chosen:
			return nil
		case string(data) == "[DONE]":
			return errors.New("the stream held no reply")
		case failed:
			return errorBody(data)
		case data != nil:
			if err := a.add(data); err != nil {
				return err
			}
		}
		if err != nil && a.finish != "" && a.chosen {
			return nil // at worst the usage is lost
		}
		if errors.Is(err, io.EOF) {
			return errors.New("the stream ended before the reply did")
		}
		if err != nil {
			return err
		}
	}
}

// An event gathers the lines of one server-sent event.
type event struct {
	data   []byte
	failed bool
}

// add takes a line and returns the event's data once it is whole. A first line
// that is whole by itself needs no blank line after it, which some servers omit.
func (e *event) add(line []byte) (data []byte, failed bool) {
	name, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte(":"))
	value = bytes.TrimSpace(value)
	whole := len(line) > 0 && len(bytes.TrimSpace(line)) == 0
	switch string(name) {
	case "event":
		e.failed = string(value) == "error"
	case "data", "error":
		e.failed = e.failed || string(name) == "error"
		whole = len(e.data) == 0 && (json.Valid(value) || string(value) == "[DONE]")
		e.data = append(e.data, value...)
	}
	if !whole || len(e.data) == 0 {
		return nil, false
	}
	data, failed = e.data, e.failed
	*e = event{}
	return data, failed
}

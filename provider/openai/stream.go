package openai

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/agentsmith/agentsmith/provider/internal/chat"
	"github.com/agentsmith/agentsmith/provider/internal/endpoint"
)

// blanks holds the bytes of a byte order mark, and the white space with which gateways
// keep a connection alive.
var blanks = []byte(" \t\r\n\xef\xbb\xbf")

// read takes a response's body. It goes by the first bytes and not by the
// content type: servers stream when not asked to, and answer a request for a
// stream with plain JSON.
func (a *answer) read(body io.Reader) error {
	r := bufio.NewReader(body)
	start, err := r.Peek(3)
	for len(start) > 0 && slices.Contains(blanks, start[0]) {
		_, _ = r.Discard(1) // cannot fail, since the byte is in the buffer
		start, err = r.Peek(3)
	}
	switch {
	case len(start) == 0 && errors.Is(err, io.EOF):
		return errors.New("the response is empty")
	case len(start) == 0:
		return err
	case start[0] == ':' || chat.ContainsAny(string(start), "dat", "eve", "id:", "ret"):
		return a.readEvents(r)
	}
	data, err := io.ReadAll(r)
	if err == nil {
		err = a.add(data)
	}
	if err == nil && !a.chosen {
		return endpoint.ErrorBody(data)
	}
	return err
}

// readEvents reads server-sent events. A stream that ends with neither a finish
// reason nor [DONE] was cut, however cleanly the connection closed.
func (a *answer) readEvents(r *bufio.Reader) (err error) {
	var data []byte // of the event so far
	failed := false // it is an error event
	for err == nil {
		var line []byte
		line, err = r.ReadBytes('\n')
		whole := len(line) > 0 && len(bytes.TrimSpace(line)) == 0
		name, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte(":"))
		value = bytes.TrimSpace(value)
		switch string(name) {
		case "event":
			failed = string(value) == "error"
		case "data", "error":
			failed = failed || string(name) == "error"
			// Some servers omit the blank line after an event that is whole in one line.
			whole = len(data) == 0 && (json.Valid(value) || string(value) == "[DONE]")
			data = append(data, value...)
		}
		switch {
		case !whole || len(data) == 0:
			continue
		case string(data) == "[DONE]" && a.chosen:
			return nil
		case string(data) == "[DONE]":
			return errors.New("the stream held no reply")
		case failed:
			return endpoint.ErrorBody(data)
		}
		if err := a.add(data); err != nil {
			return err
		}
		data = nil
	}
	switch {
	case a.finish != "" && a.chosen:
		return nil // at worst the usage is lost
	case errors.Is(err, io.EOF):
		return errors.New("the stream ended before the reply did")
	}
	return err
}

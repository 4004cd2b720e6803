package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/mcp/internal/child"
	"github.com/agentsmith/agentsmith/mcp/internal/oauth"
	"github.com/agentsmith/agentsmith/mcp/internal/wire"
)

// ErrMayHaveRun matches the error of a call that the server may have carried out,
// although no result came back. The client does not send such a call again.
var ErrMayHaveRun = errors.New("mcp: the call may have run")

// A callError has a text without secrets, and still matches its cause.
type callError struct {
	text       string
	cause      error
	mayHaveRun bool
}

func (e *callError) Error() string        { return e.text }
func (e *callError) Unwrap() error        { return e.cause }
func (e *callError) Is(target error) bool { return e.mayHaveRun && target == ErrMayHaveRun }

// explain words a failure on s, which may be nil. The SDK's error is often only a symptom,
// so it gives way to what caused it: Close, the server's death, or the end of the context.
func (c *Client) explain(ctx context.Context, s *session, doing string, err error) *callError {
	ended, died := errors.AsType[*child.EndedError](err)
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // without the URL, which may hold a key
	}
	switch {
	case c.open.Err() != nil:
		err, died = errClosed, false
	case died:
		err = ended
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case brokenOff(err):
		err = fmt.Errorf("the server went away before it answered: %w", err)
	}
	text := fmt.Sprintf("mcp: %s: %s: %v", c.config.Name, doing, err)
	if s != nil && s.process != nil && (died || errors.Is(err, context.DeadlineExceeded)) {
		if stderr := s.process.Stderr(); stderr != "" {
			text += "\nThe end of its standard error:\n" + stderr
		}
	}
	return &callError{text: c.clean(text), cause: err}
}

const stateLostNote = "The server has restarted or ended its session: what it held from calls before that, such as variables or handles, is gone."

// advise adds to the error of a tool's call what the model needs for its next move.
func (c *Client) advise(err error) error {
	var advice string
	if errors.Is(err, ErrMayHaveRun) {
		advice = "\nThe call may have run, and was not sent again. Check its effect before you repeat it."
	}
	if _, died := errors.AsType[*child.EndedError](err); died {
		advice += "\nThe next call starts the server anew, without what it held in memory."
	}
	if c.stateLost.Swap(false) {
		advice += "\n" + stateLostNote
	}
	if advice == "" {
		return err
	}
	return fmt.Errorf("%w%s", err, advice)
}

// refused reports whether err is the server's answer with that code.
func refused(err error, code int64) bool { return errors.Is(err, &jsonrpc.Error{Code: code}) }

// unauthorized reports whether err is a failure to sign in.
func unauthorized(err error) bool {
	_, ok := errors.AsType[*oauth.Error](err)
	return ok
}

// declined reports whether the server turned a request down without working on it.
func declined(err error) bool {
	if status, ok := errors.AsType[*wire.StatusError](err); ok {
		return status.Code/100 == 4
	}
	return unauthorized(err) ||
		refused(err, jsonrpc.CodeInvalidRequest) || refused(err, jsonrpc.CodeMethodNotFound) || refused(err, jsonrpc.CodeInvalidParams)
}

// brokenOff reports whether an HTTP reply ended early. For a stream, the SDK
// says so only in words.
func brokenOff(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) ||
		strings.HasSuffix(err.Error(), "request terminated without response")
}

// redact hides the secrets that the server was given.
func (c *Client) redact(text string) string {
	return string(c.tokens.Hide([]byte(c.secrets.Replace(text))))
}

// clean makes a server's words fit for an error.
func (c *Client) clean(text string) string { return clip.Middle(c.redact(text), 16<<10) }

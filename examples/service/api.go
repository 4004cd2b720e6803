package main

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"path/filepath"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/durable"
	"github.com/agentsmith/agentsmith/sandbox"
)

const maxFile, maxJSON, maxImages = 32 << 20, 1 << 20, 10

type fields = map[string]any

// A refusal is an error with its HTTP status.
type refusal struct {
	status int
	why    string
}

func (r refusal) Error() string { return r.why }

func (s *service) handler() http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(*conversation, http.ResponseWriter, *http.Request) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Content-Type-Options", "nosniff")
			c, err := s.find(r)
			if err == nil {
				defer c.hold()()
				err = serve(c, w, r)
			}
			if err != nil {
				_ = reply(w, statusOf(err), fields{"error": err.Error()}) // the client may have gone
			} else if w.Header().Get("Content-Type") == "" {
				w.WriteHeader(http.StatusNoContent)
			}
		})
	}
	handle("POST /conversations", func(c *conversation, w http.ResponseWriter, _ *http.Request) error {
		return reply(w, http.StatusCreated, fields{"id": c.id})
	})
	handle("DELETE /conversations/{id}", func(c *conversation, _ http.ResponseWriter, _ *http.Request) error { return c.close(true) })
	handle("GET /conversations/{id}", func(c *conversation, w http.ResponseWriter, _ *http.Request) error {
		return reply(w, http.StatusOK, agent.Event{Kind: agent.EventEnd, Result: new(c.Result())})
	})
	handle("PUT /conversations/{id}/files/{name...}", func(c *conversation, w http.ResponseWriter, r *http.Request) error {
		data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxFile))
		if err != nil {
			return fmt.Errorf("a file may have 32 MiB: %w", err)
		}
		return c.WriteFile(r.Context(), r.PathValue("name"), data)
	})
	handle("GET /conversations/{id}/files/{name...}", (*conversation).getFile)
	handle("POST /conversations/{id}/messages", (*conversation).message)
	handle("POST /conversations/{id}/approvals/{approval}", (*conversation).approval)
	return http.NewCrossOriginProtection().Handler(mux)
}

// find returns the conversation that the path names, or else a new one.
func (s *service) find(r *http.Request) (*conversation, error) {
	c, found := s.byID.Load(r.PathValue("id"))
	switch host, name := (&url.URL{Host: r.Host}).Hostname(), r.PathValue("name"); {
	case host != "127.0.0.1" && host != "localhost": // a web page has pointed its own name at loopback
		return nil, refusal{http.StatusForbidden, "use 127.0.0.1 or localhost"}
	case name != "" && !filepath.IsLocal(name):
		return nil, refusal{http.StatusBadRequest, "a file's name must stay inside the workspace"}
	case r.PathValue("id") == "":
		return s.open(rand.Text(), s.most)
	case !found:
		return nil, refusal{http.StatusNotFound, "no such conversation"}
	}
	return c.(*conversation), nil
}

func (c *conversation) getFile(w http.ResponseWriter, r *http.Request) error {
	data, err := sandbox.ReadFile(r.Context(), c.box, r.PathValue("name"), maxFile)
	if err != nil {
		return err
	}
	// The model wrote the file, so a browser must never take it for a page.
	w.Header().Set("Content-Type", "application/octet-stream")
	if path.Ext(r.PathValue("name")) == ".png" {
		w.Header().Set("Content-Type", "image/png")
	}
	_, _ = w.Write(data) // the client may have gone
	return nil
}

func statusOf(err error) int {
	switch r, refused := errors.AsType[refusal](err); {
	case refused:
		return r.status
	case errors.As(err, new(*http.MaxBytesError)) || errors.Is(err, sandbox.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, durable.ErrNotPending):
		return http.StatusNotFound
	case errors.As(err, new(*fs.PathError)):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

func reply(w http.ResponseWriter, status int, body any) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	return json.NewEncoder(w).Encode(body)
}

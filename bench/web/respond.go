package web

// This file turns what a view or an action returns into a response.

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/bench/web/internal/jobs"
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
)

// A view answers a GET, unless it returns an error.
type view func(http.ResponseWriter, *http.Request) error

// An action does what a form asks for, and returns the address to go on to.
type action func(*http.Request) (next string, err error)

func notFound(http.ResponseWriter, *http.Request) error { return state.ErrNotFound }

type errorPage struct {
	frame
	Message string
}

func (h *Handler) serveView(show view) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch err := show(w, r); {
		case err == nil:
		case errors.Is(err, state.ErrNotFound):
			h.showError(w, http.StatusNotFound, "Nothing is here", "There is nothing at this address. It may have been deleted.")
		case errors.Is(err, errNotShown):
			h.showError(w, http.StatusNotFound, "No such file", jobs.Explain(err))
		case errors.Is(err, fs.ErrPermission):
			h.showError(w, http.StatusForbidden, "This cannot be read", jobs.Explain(err))
		default:
			h.showError(w, http.StatusInternalServerError, "This cannot be shown", jobs.Explain(err))
		}
	}
}

func (h *Handler) showError(w http.ResponseWriter, status int, title, message string) {
	if h.pages.write(w, status, "error", errorPage{h.frame(title, ""), message}) != nil {
		http.Error(w, message, status)
	}
}

// maxForm leaves room for an issue of 1 MiB in percent-encoding.
const maxForm = 4 << 20

// serveAction serves a form. The page's script sends it, so that an error is shown beside
// what was typed and stays out of the history. Without the script it works as any form does.
func (h *Handler) serveAction(do action) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		next, err := "", r.ParseForm()
		if err == nil {
			next, err = do(r)
		}
		scripted := r.Header.Get("X-Requested-With") != ""
		switch status, message := refusal(err); {
		case err != nil && scripted:
			http.Error(w, message, status)
		case err != nil:
			h.showError(w, status, "That did not work", message)
		case scripted:
			w.Header().Set("Location", next)
			w.WriteHeader(http.StatusNoContent)
		default:
			http.Redirect(w, r, next, http.StatusSeeOther)
		}
	}
}

func refusal(err error) (status int, message string) {
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil:
		return http.StatusOK, ""
	case tooLarge:
		return http.StatusRequestEntityTooLarge, "The text has more than 1 MiB: shorten it."
	case errors.Is(err, state.ErrNotFound):
		return http.StatusNotFound, "This has been deleted meanwhile."
	case errors.Is(err, jobs.ErrFull):
		return http.StatusTooManyRequests, jobs.Explain(err)
	}
	return http.StatusUnprocessableEntity, jobs.Explain(err)
}

// idOf returns the ID in a request's path, or 0, which nothing has.
func idOf(r *http.Request) int64 {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	return id
}

// number returns a whole number from an address or a hidden field, or 0.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func repoURL(id int64) string { return fmt.Sprint("/repos/", id) }
func jobURL(id int64) string  { return fmt.Sprint("/jobs/", id) }

// codeURL returns the address of a file or a folder of the repository or the project at base.
func codeURL(base, name string) string {
	if name == "." {
		name = ""
	}
	return (&url.URL{Path: base + "/code/" + name}).EscapedPath()
}

// field returns the text of a form's field, with the line ends that were typed.
func field(r *http.Request, name string) string {
	return strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\ufeff", "").Replace(strings.ToValidUTF8(r.PostFormValue(name), "\uFFFD")))
}

// amount returns a field's number, which must be above 0 and at most most, or 0 if it is empty.
func amount(r *http.Request, name, label string, most float64) (float64, error) {
	text := strings.TrimPrefix(field(r, name), "$")
	if text == "" {
		return 0, nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !(value > 0 && value <= most) {
		return 0, fmt.Errorf("%s must be a number above 0 and at most %.0f, or empty for the default", label, most)
	}
	return value, nil
}

package web

// This file browses and searches the code of a repository or a project.

import (
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench/web/internal/jobs"
	"github.com/agentsmith/agentsmith/bench/web/internal/markup"
	"github.com/agentsmith/agentsmith/bench/web/internal/source"
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
)

var errNotShown = errors.New("there is no such file. What git ignores, .env files and keys are not shown, and links are not followed")

// A codePage is what the pages of code share. It belongs to a repository or to a job.
type codePage struct {
	frame
	Repo  *state.Repo
	Job   *jobHead
	Base  string // the address of that
	Query string
	tree  source.Tree
}

type codeView func(http.ResponseWriter, *http.Request, codePage) error

func (h *Handler) inRepo(show codeView) view {
	return func(w http.ResponseWriter, r *http.Request) error {
		repo, err := h.jobs.DB.Repo(idOf(r))
		if err != nil {
			return err
		}
		if !repo.Ready {
			http.Redirect(w, r, repoURL(repo.ID), http.StatusSeeOther)
			return nil
		}
		tree, err := h.jobs.Tree(r.Context(), repo)
		if err != nil {
			return err
		}
		defer tree.Close()
		return show(w, r, codePage{frame: h.frame(repo.Name, "repos"), Repo: &repo, Base: repoURL(repo.ID), tree: tree})
	}
}

func (h *Handler) inProject(show codeView) view {
	return func(w http.ResponseWriter, r *http.Request) error {
		head, err := h.jobHead(r, "code")
		if err != nil {
			return err
		}
		if head.Round.Project == nil {
			return state.ErrNotFound
		}
		tree, err := source.OfProject(head.Round.Project)
		if err != nil {
			return err
		}
		return show(w, r, codePage{frame: head.frame, Job: &head, Base: jobURL(head.Job.ID), tree: tree})
	}
}

type browsePage struct {
	codePage
	Path   string
	Crumbs []string // the paths of the folders above
	// A folder has Entries and may have a Document. A file has Lines, a Document or a Notice.
	IsDir    bool
	Entries  []entry
	Document template.HTML
	// Blocks hold a hundred lines each, so that a browser lays out only those in sight.
	Blocks   [][]markup.Line
	Notice   string
	Markdown bool
}

type entry struct {
	Path          string
	IsDir, IsLink bool
}

func (h *Handler) browse(w http.ResponseWriter, r *http.Request, code codePage) error {
	page := browsePage{codePage: code, Path: cmp.Or(strings.TrimSuffix(r.PathValue("path"), "/"), ".")}
	found, err := code.tree.Entry(page.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return errNotShown
	} else if err != nil {
		return err
	}
	page.Tab = "code"
	if page.Path != "." {
		page.Title = page.Path + " · " + page.Title
	}
	for dir := path.Dir(page.Path); dir != "."; dir = path.Dir(dir) {
		page.Crumbs = slices.Insert(page.Crumbs, 0, dir)
	}
	switch {
	case found.IsDir():
		err = page.list()
	case found.Type().IsRegular():
		page.read(r.URL.Query().Has("preview"))
	case found.Type()&fs.ModeSymlink != 0:
		target, _ := code.tree.Target(page.Path)
		page.Notice = "This is a link to " + target + ". Links are not followed."
	default:
		page.Notice = "This is not a regular file."
	}
	if err != nil {
		return err
	}
	return h.pages.show(w, "browse", page)
}

func (p *browsePage) list() error {
	entries, err := fs.ReadDir(p.tree.FS, p.Path)
	var files []entry
	for _, e := range entries {
		listed := entry{path.Join(p.Path, e.Name()), e.IsDir(), e.Type()&fs.ModeSymlink != 0}
		if e.IsDir() {
			p.Entries = append(p.Entries, listed)
		} else {
			files = append(files, listed)
		}
		if strings.EqualFold(e.Name(), "README.md") && e.Type().IsRegular() {
			text, _ := p.tree.Text(listed.Path) // its own page says why not
			p.Document = markup.Document(text, p.linksIn(p.Path))
		}
	}
	p.IsDir, p.Entries = true, append(p.Entries, files...)
	return err
}

func (p *browsePage) read(preview bool) {
	text, err := p.tree.Text(p.Path)
	p.Markdown = strings.EqualFold(path.Ext(p.Path), ".md")
	switch {
	case err != nil:
		p.Notice = jobs.Explain(fmt.Errorf("%w, so it is not shown", err))
	case text == "":
		p.Notice = "This file is empty."
	case p.Markdown && preview:
		p.Document = markup.Document(text, p.linksIn(path.Dir(p.Path)))
	default:
		p.Blocks = slices.Collect(slices.Chunk(markup.Lines(p.Path, text, 1), 100))
	}
}

// linksIn resolves the links of a document in dir. Those that would leave the tree lead nowhere.
func (p *browsePage) linksIn(dir string) func(string) string {
	return func(target string) string {
		u, err := url.Parse(target)
		if err != nil || u.Scheme != "" || u.Host != "" || u.Path == "" {
			return ""
		}
		name := path.Join(dir, u.Path)
		if path.IsAbs(u.Path) { // forges take it from the top of the repository
			name = path.Join(".", u.Path)
		}
		switch {
		case !fs.ValidPath(name):
			return ""
		case strings.EqualFold(path.Ext(name), ".md"):
			return codeURL(p.Base, name) + "?preview"
		}
		return codeURL(p.Base, name)
	}
}

type searchPage struct {
	codePage
	source.Found
}

const maxQuery = 500

func (h *Handler) search(w http.ResponseWriter, r *http.Request, code codePage) (err error) {
	page := searchPage{codePage: code}
	page.Query = strings.TrimSpace(r.URL.Query().Get("q"))
	if page.Query == "" {
		http.Redirect(w, r, codeURL(page.Base, "."), http.StatusSeeOther)
		return nil
	}
	if len(page.Query) > maxQuery {
		h.showError(w, http.StatusBadRequest, "The search is too long", fmt.Sprintf("Search for at most %d bytes of one line.", maxQuery))
		return nil
	}
	page.Tab, page.Title = "code", page.Query+" · "+page.Title
	page.Found, err = code.tree.Search(r.Context(), page.Query)
	if err != nil {
		return err
	}
	return h.pages.show(w, "search", page)
}

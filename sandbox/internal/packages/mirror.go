package packages

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentsmith/agentsmith/sandbox/internal/pyindex"
)

// maxProjects bounds the requests that one build can cause.
const maxProjects = 5000

// A mirror is an index in a folder, which a build can read and the host fills on demand.
// It holds PROJECT/index.html and PROJECT/FILE, and no URL of the real indexes.
type mirror struct {
	dir      string
	index    *pyindex.Client
	files    map[string]pyindex.File // listed and not yet downloaded, by their names in dir
	projects int
	left     int64 // bytes to download
}

// fetch provides the project or file with that name in the mirror. The name is untrusted.
// One that means nothing is ignored, and the build then finds no such file.
func (m *mirror) fetch(ctx context.Context, name string) error {
	if file, listed := m.files[name]; listed {
		delete(m.files, name)
		path := filepath.Join(m.dir, name)
		size, err := m.index.Download(ctx, file, path, m.left)
		if err != nil {
			return err
		}
		m.left -= size
		return publish(path)
	}
	project, _, _ := strings.Cut(name, "/")
	if !pyindex.Plain(project) || project != pyindex.Normalize(project) {
		return nil
	}
	dir := filepath.Join(m.dir, project)
	err := os.Mkdir(dir, 0o755)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	m.projects++
	if m.projects > maxProjects {
		return fmt.Errorf("the build has asked for more than %d projects", maxProjects)
	}
	page, err := m.list(ctx, project)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(dir, "index.html"), []byte(page), 0o644), publish(dir))
}

// list returns a project's page, and notes where its files come from.
func (m *mirror) list(ctx context.Context, project string) (string, error) {
	files, err := m.index.Files(ctx, project)
	var page strings.Builder
	page.WriteString("<!DOCTYPE html>\n")
	for _, f := range files {
		name := project + "/" + f.Name
		if _, listed := m.files[name]; listed { // an earlier source has it too
			continue
		}
		m.files[name] = f
		fmt.Fprintf(&page, `<a href="%s#%s" data-requires-python="%s"`, f.Name, html.EscapeString(f.Hash), html.EscapeString(f.RequiresPython))
		if f.Yanked {
			page.WriteString(` data-yanked=""`)
		}
		fmt.Fprintf(&page, ">%s</a>\n", f.Name)
	}
	return page.String(), err
}

package packages_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

const password = "hunter2-of-the-index"

// An index serves files to those who know the password.
type index struct {
	*httptest.Server
	cache string // of the environments

	mu     sync.Mutex
	files  map[string][]byte
	served map[string]int // by path
	hook   func(path string)
}

// newIndex starts an index, makes it the user's only one, and gives the test an empty cache.
func newIndex(t *testing.T) *index {
	ix := &index{files: map[string][]byte{}, served: map[string]int{}, hook: func(string) {}}
	ix.Server = httptest.NewServer(ix)
	t.Cleanup(ix.Close)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "PIP_") || strings.HasPrefix(name, "UV_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("PIP_CONFIG_FILE", os.DevNull)
	t.Setenv("PIP_INDEX_URL", strings.Replace(ix.URL, "//", "//me:"+password+"@", 1)+"/simple")
	t.Setenv("AGENTSMITH_CACHE", t.TempDir())
	ix.cache = filepath.Join(os.Getenv("AGENTSMITH_CACHE"), "packages", "v1")
	return ix
}

func (ix *index) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	if _, given, _ := r.BasicAuth(); given != password {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	ix.served[r.URL.Path]++
	ix.hook(r.URL.Path)
	if strings.HasPrefix(r.URL.Path, "/files/") {
		_, _ = w.Write(ix.files[path.Base(r.URL.Path)])
		return
	}
	for name, data := range ix.files { // the client picks the project's own
		fmt.Fprintf(w, `<a href="../../files/%s#sha256=%x" data-requires-python="&gt;=3.8">%[1]s</a>`, name, sha256.Sum256(data))
	}
}

func (ix *index) count(path string) int {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	return ix.served[path]
}

// addPip adds Debian's wheel of pip, for an interpreter that has none.
func (ix *index) addPip(t *testing.T) {
	wheels, _ := filepath.Glob("/usr/share/python-wheels/pip-*.whl")
	if len(wheels) == 0 {
		testenv.Missing(t, "python3-venv")
	}
	data, err := os.ReadFile(wheels[0])
	testenv.Check(t, err)
	ix.files[filepath.Base(wheels[0])] = data
}

func (ix *index) addWheel(t *testing.T, name, metadata string, files map[string]string) {
	ix.files[name+"-1.0-py3-none-any.whl"] = wheel(t, name, metadata, files)
}

// addSdist adds a source archive. Its build runs code, and the module name gets the value of its variable found.
func (ix *index) addSdist(t *testing.T, name, needs, code string) {
	backend := fmt.Sprintf(`import shutil, zipfile
def build_wheel(folder, *_, **__):
    names = {"found": None}
    exec(%q, names)
    with zipfile.ZipFile(shutil.copy("wheel", folder + "/%[2]s-1.0-py3-none-any.whl"), "a") as wheel:
        wheel.writestr("%[2]s.py", "found = %%r" %% names["found"])
    return "%[2]s-1.0-py3-none-any.whl"
`, code, name)
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	w := tar.NewWriter(zipped)
	testenv.Check(t, w.AddFS(tree(name+"-1.0/", map[string]string{
		"pyproject.toml": fmt.Sprintf("[build-system]\nrequires = [%s]\nbuild-backend = 'backend'\nbackend-path = ['.']", needs),
		"backend.py":     backend, "wheel": string(wheel(t, name, "", nil)),
	})))
	testenv.Check(t, w.Close())
	testenv.Check(t, zipped.Close())
	ix.files[name+"-1.0.tar.gz"] = archive.Bytes()
}

func wheel(t *testing.T, name, metadata string, files map[string]string) []byte {
	all := tree(name+"-1.0.dist-info/", map[string]string{
		"METADATA": "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n" + metadata,
		"WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"RECORD":   name + ".py,,\n",
	})
	maps.Copy(all, tree("", files))
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	testenv.Check(t, w.AddFS(all))
	testenv.Check(t, w.Close())
	return archive.Bytes()
}

func tree(prefix string, files map[string]string) fstest.MapFS {
	all := fstest.MapFS{}
	for name, text := range files {
		all[prefix+name] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
	}
	return all
}

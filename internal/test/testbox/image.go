package testbox

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
)

type object = map[string]any

// An image is the test image with one more layer.
type image struct {
	blobs                         map[string][]byte // by digest; the test image's own layer is not among them
	base, layer, config, manifest object            // descriptors
	basePath                      string
}

// Derive imports the test image with files laid over its root, and returns the
// new image's name. The image is removed when the test ends. A file whose name
// starts with ".wh." hides the file with the rest of that name.
func (b Box) Derive(t testing.TB, files fs.FS, env ...string) string {
	t.Helper()
	name := "localhost/agentsmith-" + strings.ToLower(rand.Text()) + ":latest"
	b.DeriveAs(t, name, files, env...)
	return name
}

// DeriveAs is like Derive, with a name in full, such as docker.io/a/b:latest.
// Tests that share a daemon must not share a name.
func (b Box) DeriveAs(t testing.TB, name string, files fs.FS, env ...string) {
	t.Helper()
	img := newImage(t, files, env)
	file := func(d object) string { return "blobs/" + strings.Replace(d["digest"].(string), ":", "/", 1) }
	img.manifest["annotations"] = object{"io.containerd.image.name": name}
	// Docker reads manifest.json and containerd the rest. Both have the first layer already.
	archive := fstest.MapFS{
		"oci-layout": {Data: encode(t, object{"imageLayoutVersion": "1.0.0"})},
		"index.json": {Data: encode(t, object{"schemaVersion": 2, "manifests": []object{img.manifest}})},
		"manifest.json": {Data: encode(t, []object{
			{"Config": file(img.config), "RepoTags": []string{name}, "Layers": []string{file(img.base), file(img.layer)}},
		})},
	}
	for digest, data := range img.blobs {
		archive[file(object{"digest": digest})] = &fstest.MapFile{Data: data}
	}
	testenv.Check(t, b.Engine.Import(t.Context(), bytes.NewReader(pack(t, archive))))
	t.Cleanup(func() { testenv.Check(t, b.Engine.Remove(context.Background(), name)) })
}

// Serve starts a registry on loopback that holds the test image with files laid
// over its root, and returns the name to pull. The caller removes what it pulls.
// Unless admit is nil, it sees each request first, and answers those that it refuses.
func Serve(t testing.TB, admit func(http.ResponseWriter, *http.Request) bool, files fs.FS) string {
	t.Helper()
	img := newImage(t, files, nil)
	img.blobs["latest"] = img.blobs[img.manifest["digest"].(string)]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := path.Base(r.URL.Path)
		switch data, ok := img.blobs[name]; {
		case admit != nil && !admit(w, r), r.URL.Path == "/v2/":
		case name == img.base["digest"]:
			http.ServeFile(w, r, img.basePath)
		case ok:
			w.Header().Set("Content-Type", ocispec.MediaTypeImageManifest)
			w.Header().Set("Docker-Content-Digest", digest(data))
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String() + "/test:latest"
}

func newImage(t testing.TB, files fs.FS, env []string) *image {
	t.Helper()
	dir := testenv.Var(t, "AGENTSMITH_TEST_IMAGE_DIR", "the test image's files")
	img := &image{blobs: map[string][]byte{}, basePath: filepath.Join(dir, "layer.tar")}
	var base ocispec.Image
	text, err := os.ReadFile(filepath.Join(dir, "config.json"))
	testenv.Check(t, err)
	testenv.Check(t, json.Unmarshal(text, &base))
	info, err := os.Stat(img.basePath)
	testenv.Check(t, err)

	// The layers are not compressed, so the digest of each is also its id.
	img.base = object{"mediaType": ocispec.MediaTypeImageLayer, "digest": base.RootFS.DiffIDs[0].String(), "size": info.Size()}
	img.layer = img.add(ocispec.MediaTypeImageLayer, pack(t, files))
	img.config = img.add(ocispec.MediaTypeImageConfig, encode(t, object{
		"architecture": runtime.GOARCH, "os": "linux", "config": object{"Env": env}, "author": rand.Text(),
		"rootfs": object{"type": "layers", "diff_ids": []any{img.base["digest"], img.layer["digest"]}},
	}))
	img.manifest = img.add(ocispec.MediaTypeImageManifest, encode(t, object{
		"schemaVersion": 2, "mediaType": ocispec.MediaTypeImageManifest, "config": img.config, "layers": []object{img.base, img.layer},
	}))
	return img
}

func (img *image) add(mediaType string, data []byte) object {
	img.blobs[digest(data)] = data
	return object{"mediaType": mediaType, "digest": digest(data), "size": len(data)}
}

func digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// pack returns the archive that [sandbox.CopyIn] makes of files, in which all
// belongs to root.
func pack(t testing.TB, files fs.FS) []byte {
	var archive inputRecorder
	testenv.Check(t, sandbox.CopyIn(t.Context(), &archive, ".", files))
	return archive.Bytes()
}

// An inputRecorder stands in for a sandbox, and keeps the input of its commands.
type inputRecorder struct{ bytes.Buffer }

func (r *inputRecorder) Run(_ context.Context, c sandbox.Command) (sandbox.Result, error) {
	_, err := r.ReadFrom(c.Stdin)
	return sandbox.Result{Status: sandbox.OK}, err
}

func encode(t testing.TB, value any) []byte {
	data, err := json.Marshal(value)
	testenv.Check(t, err)
	return data
}

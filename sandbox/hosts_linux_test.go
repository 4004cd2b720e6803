package sandbox_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// loopback is a resolver that knows one address.
type loopback struct{}

func (loopback) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
}

// eachMode runs test on the two modes of rlimit, whose connections begin in different ways.
func eachMode(t *testing.T, test func(*testing.T, testbox.Box)) {
	for _, mode := range []rlimit.Isolation{rlimit.Namespaces, rlimit.Landlock} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			test(t, testbox.Box{Name: string(mode), Opener: rlimit.Options{Isolation: mode, Python: testenv.Python(t)}})
		})
	}
}

// packed returns files, given as names and contents in turn, as a zip file and as a gzipped tar.
func packed(t *testing.T, files ...string) (zipped, tarred []byte) {
	tree := fstest.MapFS{}
	for pair := range slices.Chunk(files, 2) {
		tree[pair[0]] = &fstest.MapFile{Data: []byte(pair[1]), Mode: 0o644, ModTime: time.Now()}
	}
	var z, tgz bytes.Buffer
	zipper, gzipper := zip.NewWriter(&z), gzip.NewWriter(&tgz)
	archive := tar.NewWriter(gzipper)
	for name, file := range tree { // Go's modules may not list directories
		w, err := zipper.Create(name)
		testenv.Check(t, err)
		_, _ = w.Write(file.Data)
		testenv.Check(t, archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(file.Data)), Mode: 0o644, ModTime: file.ModTime}))
		_, _ = archive.Write(file.Data)
	}
	testenv.Check(t, errors.Join(zipper.Close(), archive.Close(), gzipper.Close()))
	return z.Bytes(), tgz.Bytes()
}

// registry serves a package named tiny to each package manager.
func registry(t *testing.T) http.Handler {
	wheel, _ := packed(t, "tiny.py", "", "tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n",
		"tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", "tiny-1.dist-info/RECORD", "")
	_, tarball := packed(t, "package/package.json", `{"name": "tiny", "version": "1.0.0"}`)
	module, _ := packed(t, "a.test/tiny@v1.0.0/go.mod", "module a.test/tiny\n")
	_, crate := packed(t, "tiny-1.0.0/Cargo.toml", "[package]\nname = 'tiny'\nversion = '1.0.0'\n", "tiny-1.0.0/src/lib.rs", "")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		self := "http://" + r.Host
		if r.TLS != nil {
			self = "https://" + r.Host
		}
		body, ok := map[string]string{
			"/":                              "hello",
			"/pip/tiny/":                     `<!DOCTYPE html><html><a href="/tiny-1-py3-none-any.whl">tiny</a></html>`,
			"/tiny-1-py3-none-any.whl":       string(wheel),
			"/npm/tiny":                      `{"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": "tiny", "version": "1.0.0", "dist": {"tarball": "` + self + `/tiny.tgz"}}}}`,
			"/tiny.tgz":                      string(tarball),
			"/go/a.test/tiny/@v/v1.0.0.info": `{"Version": "v1.0.0"}`,
			"/go/a.test/tiny/@v/v1.0.0.mod":  "module a.test/tiny\n",
			"/go/a.test/tiny/@v/v1.0.0.zip":  string(module),
			"/cargo/config.json":             `{"dl": "` + self + `/crates"}`,
			"/cargo/ti/ny/tiny":              fmt.Sprintf(`{"name": "tiny", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%x"}`, sha256.Sum256(crate)),
			"/crates/tiny/1.0.0/download":    string(crate),
			"/git/info/refs":                 strings.Repeat("1", 40) + "\trefs/heads/main\n",
		}[r.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, body)
	})
}

// Each client is told of a registry and its certificate, and nothing of the proxy.
var clients = map[string]string{
	"urllib": `python -c "import urllib.request as r; assert r.urlopen('$URL').read() == b'hello'"`,
	"pip":    `python -m pip download -q --disable-pip-version-check --trusted-host $HOST -i $URL/pip tiny && test -f tiny-1-*.whl`,
	"npm":    `npm install --prefix . --cache cache --no-audit --no-update-notifier --registry $URL/npm tiny && test -d node_modules/tiny`,
	"go":     `GOMODCACHE=$PWD GOFLAGS=-modcacherw GOSUMDB=off GOPROXY=$URL/go go mod download a.test/tiny@v1.0.0 && test -d a.test`,
	"cargo": `printf '[package]\nname="a"\nversion="1.0.0"\n[lib]\npath="a.rs"\n[dependencies]\ntiny={version="1",registry="r"}' >Cargo.toml
		CARGO_HOME=$PWD/home CARGO_REGISTRIES_R_INDEX=sparse+$URL/cargo/ cargo fetch && test -f home/registry/cache/*/tiny-1.0.0.crate`,
	"curl": `curl -fsS $URL | grep hello`,
	"git":  `git ls-remote $URL/git | grep refs/heads/main`,
}

// toolchains returns a config in which the host's Go, Rust and Node run.
func toolchains(t *testing.T) (c sandbox.Config) {
	path := filepath.Dir(testenv.Python(t))
	for _, query := range []string{"go env GOROOT", "rustc --print sysroot", "node -p path.resolve(process.execPath,'../..')"} {
		args := strings.Fields(query)
		out, err := exec.Command(testenv.Program(t, args[0]), args[1:]...).Output()
		testenv.Check(t, err)
		root := strings.TrimSpace(string(out))
		c.Read, path = append(c.Read, root), path+":"+root+"/bin"
	}
	c.Env = []string{"PATH=" + path + ":/usr/bin:/bin"}
	c.Limits = sandbox.Limits{Time: time.Minute, Memory: 2 << 30}
	return c
}

func TestClientsFindTheProxy(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	plain, secure := httptest.NewServer(registry(t)), httptest.NewTLSServer(registry(t))
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)
	c, authority := toolchains(t), filepath.Join(t.TempDir(), "authority.pem")
	testenv.Check(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o644))
	c.Read, c.Resolver = append(c.Read, authority), loopback{}
	for name := range strings.FieldsSeq("SSL_CERT_FILE NODE_EXTRA_CA_CERTS CARGO_HTTP_CAINFO CURL_CA_BUNDLE GIT_SSL_CAINFO") {
		c.Env = append(c.Env, name+"="+authority)
	}
	eachMode(t, func(t *testing.T, b testbox.Box) {
		// The mode decides how a client gets to the proxy, and the scheme what happens there.
		server, c := secure, c
		if b.Name == string(rlimit.Namespaces) {
			server = plain
		}
		url := strings.Replace(server.URL, "127.0.0.1", "example.com", 1) // the name in httptest's certificate
		_, host, _ := strings.Cut(url, "//")
		c.AllowHosts = []string{host, server.Listener.Addr().String()}
		box := b.Open(t, c)
		for name, script := range clients {
			r, err := box.Run(t.Context(), sandbox.Command{
				Args: []string{"sh", "-c", `cd "$(mktemp -d)"; ` + script}, Env: []string{"URL=" + url, "HOST=" + host}, Merge: true,
			})
			if err != nil || r.Status != sandbox.OK || !slices.Equal(r.Hosts, []string{host}) || r.Notes != nil {
				t.Errorf("%s from %s: %+v, %v", name, url, r, err)
			}
		}
	})
}

func TestConnectionsComeAndGo(t *testing.T) {
	t.Parallel()
	eachMode(t, func(t *testing.T, b testbox.Box) {
		echo, err := net.Listen("tcp", "127.0.0.2:0")
		testenv.Check(t, err)
		defer echo.Close()
		go func() {
			for conn, err := echo.Accept(); err == nil; conn, err = echo.Accept() {
				go func() {
					defer conn.Close()
					_, _ = io.Copy(conn, conn)
				}()
			}
		}()
		box := b.Open(t, sandbox.Config{AllowHosts: []string{echo.Addr().String()}, Limits: sandbox.Limits{Time: time.Minute}})
		step := func(what, source, want string) {
			t.Helper()
			if r, err := box.Exec(t.Context(), sandbox.Code{Source: source}); err != nil || r.Value != want {
				t.Errorf("%s: %+v, %v", what, r, err)
			}
		}
		step("names", fmt.Sprintf(`import asyncio, os, socket
place = '127.0.0.2', %d
def finish(s):
    with s, s.makefile('rb') as answer:
        s.sendall(b'x'); s.shutdown(socket.SHUT_WR)
        return answer.read() == b'x'
s = socket.create_connection(place)
s.getpeername() == place, s.getsockname()[0], finish(s)`, echo.Addr().(*net.TCPAddr).Port), "(True, '127.0.0.1', True)")
		step("more than are served at once", "sum(map(finish, [socket.create_connection(place) for _ in range(140)]))", "140")
		step("sockets that are never connected", "for _ in range(600): socket.socket().close()", "")
		step("asyncio", "r, w = await asyncio.open_connection(*place); w.write(b'y'); said = await r.read(1); w.close(); said", "b'y'")
		step("a client that does not read", `stuck, sent = socket.create_connection(place), 0
stuck.settimeout(0.2)
try:
    while sent < 128 << 20: sent += stuck.send(bytes(1 << 20))
except socket.timeout: pass
sent < 128 << 20, finish(socket.create_connection(place))`, "(True, True)")
		step("a step that dies with all places taken", "held = [socket.create_connection(place) for _ in range(130)]; os._exit(1)", "")
		step("after it", "finish(socket.create_connection(place))", "True")
	})
}

package pyindex

import (
	"cmp"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

func ExampleNormalize() {
	fmt.Println(Normalize("Ruamel.YAML__clib"))
	// Output: ruamel-yaml-clib
}

// client returns a Client that knows no settings but the NAME=value entries.
func client(t *testing.T, entries ...string) *Client {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "PIP_") || strings.HasPrefix(name, "UV_") {
			t.Setenv(name, "")
		}
	}
	for _, entry := range append([]string{"PIP_CONFIG_FILE=" + os.DevNull, "NETRC=" + os.DevNull}, entries...) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	c, err := New()
	testenv.Check(t, err)
	return c
}

func write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	testenv.Check(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// versions lists the project a as an index at /VERSION has it, and adds the login to the file's name.
func versions(w http.ResponseWriter, r *http.Request) {
	version, project, _ := strings.Cut(r.URL.Path[1:], "/")
	if status := map[string]int{"none": http.StatusNotFound, "bucket": http.StatusForbidden}[version]; status != 0 || project != "a/" {
		w.WriteHeader(cmp.Or(status, http.StatusNotFound))
		return
	}
	user, password, _ := r.BasicAuth()
	fmt.Fprintf(w, `<a href="a-%s%s%s.zip">`, version, user, password)
}

func names(t *testing.T, c *Client) (text string) {
	files, err := c.Files(t.Context(), "A")
	if err != nil {
		return err.Error()
	}
	for _, f := range files {
		text += f.Name + " "
	}
	return text
}

func TestSettings(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(versions))
	defer server.Close()
	at := server.URL + "/"
	file := write(t, "pip.conf", "# hello\n[install]\nindex_url: "+at+"1\n[global]\r\nindex-url = "+at+"0\nextra-index-url =\n  "+at+"2\n\n  "+at+"none\n")
	folder := filepath.Dir(write(t, "a-7.zip", ""))
	netrc := write(t, "netrc", "machine other login x password y\nmachine 127.0.0.1\n login login password P\ndefault login d password e")
	for _, test := range []struct{ settings, want string }{
		{"PIP_CONFIG_FILE=" + file, "a-1.zip a-2.zip "},
		{"PIP_CONFIG_FILE=" + file + " PIP_INDEX_URL=" + at + "3", "a-3.zip a-2.zip "},
		{"PIP_INDEX_URL=" + at + "3 UV_DEFAULT_INDEX=" + at + "4/", "a-4.zip "},
		{"UV_INDEX_URL=" + at + "3 UV_INDEX=" + at + "none", "a-3.zip "},
		{"UV_INDEX_URL=" + at + "3 UV_INDEX=my-own=" + at + "5 UV_INDEX_MY_OWN_USERNAME=U UV_INDEX_MY_OWN_PASSWORD=P", "a-5UP.zip "},
		{"PIP_INDEX_URL=" + strings.Replace(at, "//", "//U:%50@", 1) + "6", "a-6UP.zip "},
		{"PIP_INDEX_URL=" + at + "6 NETRC=" + netrc, "a-6loginP.zip "},
		{"PIP_INDEX_URL=" + at + "3 PIP_NO_INDEX=yes PIP_FIND_LINKS=" + folder, "a-7.zip "},
		{"PIP_INDEX_URL=" + at + "3 PIP_EXTRA_INDEX_URL=" + at + "bucket", "a-3.zip "},
		{"PIP_INDEX_URL=" + at + "3 UV_INDEX=" + at + "bucket", "looking for a: " + server.Listener.Addr().String() + ": " + statusError(403).Error()},
		{"PIP_INDEX_URL=http://index.invalid/8 PIP_PROXY=" + server.Listener.Addr().String(), "a-8.zip "},
	} {
		if got := names(t, client(t, strings.Fields(test.settings)...)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.settings, got, test.want)
		}
	}
}

func TestCertificates(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(versions))
	defer server.Close()
	cert := write(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	for setting, want := range map[string]string{
		"PIP_CERT=": "unknown authority", "PIP_CERT=" + cert: "a-1.zip", "PIP_TRUSTED_HOST=127.0.0.1": "a-1.zip", "PIP_CERT=" + os.DevNull: "no certificate",
	} {
		if got := names(t, client(t, "PIP_INDEX_URL="+server.URL+"/1", setting)); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", setting, got, want)
		}
	}
}

func TestSecretsStayWithTheirHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "got:", r.Header.Get("Authorization"), r.Referer())
	}))
	defer other.Close()
	local := "file://" + write(t, "a-9.zip", "the host's")
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch name := filepath.Base(r.URL.Path); {
		case requests.Add(1) == 1:
			w.WriteHeader(http.StatusBadGateway) // which is tried again
		case name == "a":
			fmt.Fprintf(w, `<a href="a-1.zip"><a href="a-2.zip"><a href="%s">`, local)
		default:
			http.Redirect(w, r, map[string]string{"a-1.zip": other.URL, "a-2.zip": local}[name], http.StatusFound)
		}
	}))
	defer server.Close()
	c := client(t, "PIP_INDEX_URL="+strings.Replace(server.URL, "//", "//secret:secret@", 1)+"/secret")
	files, err := c.Files(t.Context(), "a")
	if err != nil || len(files) != 2 {
		t.Fatal(files, err)
	}
	path := filepath.Join(t.TempDir(), "file")
	_, err = c.Download(t.Context(), files[0], path, 100)
	if got, _ := os.ReadFile(path); err != nil || string(got) != "got:" {
		t.Errorf("the other host %s, %v", got, err)
	}
	_, tooLarge := c.Download(t.Context(), files[0], path, 3)
	_, redirected := c.Download(t.Context(), files[1], path, 100)
	t.Setenv("PIP_INDEX_URL", "https://me:secret/@example.test")
	_, badURL := New()
	t.Setenv("PIP_CONFIG_FILE", write(t, "pip.conf", "[global]\nsecret"))
	_, badFile := New()
	for want, err := range map[string]error{"3 bytes": tooLarge, "local file": redirected, "percent-encoded": badURL, "line 2": badFile} {
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "secret") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func checkParsers(t *testing.T, text string) {
	files, _ := parsePage(&url.URL{Scheme: "https", Host: "example.test", Path: "/a/"}, strings.NewReader(text))
	for _, f := range files {
		if !isRemote(f.url) || !filepath.IsLocal(f.Name) || strings.ContainsAny(f.Name, `/\"<`) {
			t.Errorf("%q lists %+v", text, f)
		}
	}
	sections := map[string]options{"global": {}}
	_ = parseINI(text, sections) // what it has stored counts either way
	if len(sections["global"]) > 0 && !strings.Contains(text, "[global]") {
		t.Errorf("%q sets %v", text, sections)
	}
	if user, password := parseNetrc(text, "host"); user+password != "" && !strings.Contains(text, "host") {
		t.Errorf("%q gives a login", text)
	}
}

func TestParsersAtRandom(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := strings.Split(`<a href="|<base href="|">|">|a-1.zip|file:///|../|%2f|%22|[global]|[|=| |machine |host |login |default |`+"\n", "|")
	for range 5000 {
		var text string
		for range random.IntN(10) {
			text += parts[random.IntN(len(parts))]
		}
		checkParsers(t, text)
	}
}

func FuzzParsers(f *testing.F) {
	f.Add(`<base href="/b/"><a href="a-1.zip#sha256=0" data-yanked>`)
	f.Add("[global]\nindex-url =\n x\nmachine host login a")
	f.Fuzz(checkParsers)
}

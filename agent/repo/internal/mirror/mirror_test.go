package mirror

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func copyOf(t *testing.T, root string, include, exclude []string) (*Plan, string) {
	t.Helper()
	dest := t.TempDir() + "/copy"
	plan, err := Scan(t.Context(), root, include, exclude)
	if err == nil {
		err = plan.Copy(t.Context(), dest)
	}
	if err != nil {
		t.Fatal(err)
	}
	return plan, dest
}

func names(files testrepo.Files) string { return strings.Join(slices.Sorted(maps.Keys(files)), " ") }

func TestSecrets(t *testing.T) {
	const key = "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEow\n"
	secrets := testrepo.Files{
		".env": "", "app/.env.local": "", "prod.env": "", ".ENV": "", ".envrc": "", ".ssh/config": "", "tls/server.key": "", "id_ed25519": "",
		"a.pem": key, "deploy": key, "account.json": fmt.Sprintf("{%q: %q}", "private_key", key), ".npmrc": "//host/:_authToken=abc",
	}
	plain := testrepo.Files{
		".env.example": "", "env.py": "", "keys.go": "", "id_ed25519.pub": "", "ca.pem": "-----BEGIN CERTIFICATE-----", "secrets/__init__.py": "",
		"web/.npmrc": "//host/:_authToken=${TOKEN}", "node_modules/p/test.key": "", "README": "Paste your -----BEGIN PRIVATE KEY----- here.",
	}
	root := t.TempDir()
	secrets.Write(t, root)
	plain.Write(t, root)
	plan, dest := copyOf(t, root, nil, nil)
	if got := names(testrepo.Read(t, dest)); got != names(plain) || len(plan.Secrets) != len(secrets) {
		t.Errorf("copied %s\nleft out %v", got, plan.Secrets)
	}
}

func TestIgnoredFilesStayOutButForTheToolchain(t *testing.T) {
	tracked := testrepo.Files{
		".gitignore": "*.local\ndata/\nnode_modules\ndist\nbuild\ntarget\n*.so\nlocal_settings.py\nkeys.ts\n", "web/package.json": "", "web/lib/a.js": "", "web/src/app.ts": "",
		"crate/Cargo.toml": "", "Makefile": "", "tracked.local": "",
	}
	kept := testrepo.Files{
		"new.py": "", "web/node_modules/p/a.local": "", "web/dist/app.js": "", "crate/target/debug/app": "", "fast.so": "", "build/lib/new.py": "",
		"sub/code": "", "nested/code": "",
	}
	private := testrepo.Files{
		"a.local": "", "data/x/rows.csv": "", "dist/settings.js": "", "target/classes/app.properties": "", "web/lib/keys.local": "", "mine": "",
		"web/dist/.env": "", ".env": "API_KEY=0123456789ab", "web/node_modules/.cache/app.js": "", "local_settings.py": "K=1", "build/lib/local_settings.py": "K=old",
		"build/lib/data/x/rows.csv": "", "web/src/keys.ts": "", "web/app.local": "", "web/dist/keys.d.ts": "", "web/dist/bundle.js": "f('0123456789ab')",
		"sub/token": "", "nested/token": "",
	}
	root := testrepo.New(t, tracked)
	testrepo.Shell(t, root, "git submodule -q add "+testrepo.New(t, testrepo.Files{"code": "", ".gitignore": "token"})+" sub; "+
		"git init -q nested; echo token > nested/.git/info/exclude; echo mine > .git/info/exclude")
	kept.Write(t, root)
	private.Write(t, root)
	plan, dest := copyOf(t, root, nil, nil)
	maps.Copy(kept, tracked)
	kept[".gitmodules"], kept["sub/.gitignore"] = "", ""
	if got := names(testrepo.Read(t, dest)); got != names(kept) {
		t.Errorf("copied %s\nwant   %s", got, names(kept))
	}
	testrepo.Contains(t, fmt.Sprint(plan.Ignored), "a.local", " data ", "sub/token", "build/lib/local_settings.py", "! data/x")

	for _, include := range []string{"*.csv", "data", "data/*/rows.csv"} {
		_, dest = copyOf(t, root, []string{include}, nil)
		if got := testrepo.Read(t, dest); len(got) > len(kept)+2 || !strings.Contains(names(got), " data/x/rows.csv") {
			t.Errorf("%s: copied %s", include, names(got))
		}
	}
}

func TestGlobs(t *testing.T) {
	root := t.TempDir()
	testrepo.Files{"a.log": "", "x/a.log": "", "x/data/big": "", "data/big": "", "data/small": "", "x/y/t.key": "", "t.key": "", ".git/config": ""}.Write(t, root)
	for _, c := range []struct{ include, exclude, want string }{
		{"", "*.log data/", ""},
		{"", "/*.log x/data", "data/big data/small x/a.log"},
		{"data/small x/**/*.key", "data *.log", "data/small x/y/t.key"},
		{"", "da*/ x/**", "a.log"},
		{"", "{a,b}.log data x", "a.log"},
		{"", "x[!y]a.log x[^y]data data[!-a]big data[!]]small *.key", "a.log data/big data/small x/a.log x/data/big"},
		{"", "[!b].log [^a]ata [!-a].key", ""},
		{"x/y/[!z].key", "*", "x/y/t.key"},
		{"*.key .git", "/data x", "a.log t.key"},
	} {
		_, dest := copyOf(t, root, strings.Fields(c.include), strings.Fields(c.exclude))
		if got := names(testrepo.Read(t, dest)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestLinksModesAndTimes(t *testing.T) {
	root, then := t.TempDir(), time.Unix(1e9, 0)
	testrepo.Files{"bin/run": "#!/bin/sh", ".env/pyvenv.cfg": "", "build/CMakeCache.txt": "", "__pycache__/a.pyc": ""}.Write(t, root)
	testrepo.Shell(t, root, "ln -s "+root+"/bin/run bin/inward; ln -s /etc outward; ln -s loop loop; mkfifo pipe; touch -d @1000000000 bin/run")
	plan, dest := copyOf(t, root, nil, nil)
	want := testrepo.Files{"bin/run": "#!/bin/sh", "bin/inward": "-> run", "outward": "-> /etc", "loop": "-> loop"}
	if got := testrepo.Read(t, dest); !maps.Equal(got, want) || !slices.Equal(plan.Venvs, []string{".env"}) {
		t.Errorf("got %q and the virtualenvs %q", got, plan.Venvs)
	}
	if info, err := os.Stat(dest + "/bin/run"); err != nil || info.Mode() != 0o755 || !info.ModTime().Equal(then) {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestTooLargeIsRefusedBeforeCopying(t *testing.T) {
	root := t.TempDir()
	testrepo.Files{"data/sparse": ""}.Write(t, root)
	if err := os.Truncate(root+"/data/sparse", maxBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Scan(t.Context(), root, nil, nil); err == nil || !strings.Contains(err.Error(), "such as data") {
		t.Errorf("got %v", err)
	}
}

func Example() {
	root, _ := os.MkdirTemp("", "")
	defer os.RemoveAll(root)
	_ = os.WriteFile(root+"/.env", []byte("TOKEN=1"), 0o600)

	plan, err := Scan(context.Background(), root, nil, []string{"*.log"})
	fmt.Println(plan.Secrets, err)
	// Output: [.env] <nil>
}

func TestSecretsAreFoundInAnyEncoding(t *testing.T) {
	const line = "API_KEY=0123456789ab\n"
	utf16 := strings.Join(strings.Split(line, ""), "\x00") + "\x00"
	for _, env := range []string{"# caf\xe9\n" + line, "\xff\xfe" + utf16, utf16} {
		root := testrepo.New(t, testrepo.Files{".gitignore": "dist", "package.json": ""})
		testrepo.Files{".env": env, "dist/bundle.js": "f('0123456789ab')", "dist/app.js": ""}.Write(t, root)
		_, dest := copyOf(t, root, nil, nil)
		testrepo.Contains(t, names(testrepo.Read(t, dest)), "dist/app.js", "!bundle.js")
	}
}

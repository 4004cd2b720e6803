package testforge

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

const password = "not-a-secret"

// giteaSettings make a Gitea that starts quickly and connects to nothing. CI runs as root.
const giteaSettings = `
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]s
ROOT_URL = %[2]s/
LOCAL_ROOT_URL = http://127.0.0.1:%[1]s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$16
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[git.config]
receive.autogc = false
core.fsync = none
[actions]
ENABLED = false
[log]
LEVEL = Warn
`

// Gitea starts a real Gitea, which takes seconds: share it among subtests. It
// lies under subPath, which is "" or such as "/git".
func Gitea(t testing.TB, subPath string) *Forge {
	t.Helper()
	testenv.Long(t)
	program := testenv.Program(t, "gitea")
	backend := &url.URL{Scheme: "http", Host: freeAddress(t)}
	f := &Forge{}
	server := httptest.NewServer(f.front(http.StripPrefix(subPath, httputil.NewSingleHostReverseProxy(backend))))
	t.Cleanup(server.Close)
	f.URL = server.URL + subPath
	f.API = f.URL + "/api/v1"

	dir := t.TempDir()
	settings := filepath.Join(dir, "app.ini")
	testenv.Check(t, os.WriteFile(settings, fmt.Appendf(nil, giteaSettings, backend.Port(), f.URL), 0o600))
	log, err := os.Create(filepath.Join(dir, "log.txt"))
	testenv.Check(t, err)
	defer log.Close()
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, append([]string{"--work-path", dir, "--config", settings}, args...)...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "USER=git", "GOGC=400"} // each push starts it three times, as a hook
		return cmd
	}
	fail := func(err error) {
		t.Helper()
		output, _ := os.ReadFile(log.Name())
		t.Fatalf("gitea: %v\n%s", err, output)
	}

	web := command("web")
	testenv.Check(t, web.Start())
	ended := make(chan struct{})
	go func() {
		_ = web.Wait()
		close(ended)
	}()
	t.Cleanup(func() { <-ended })
	for start := time.Now(); !answers(backend.Host); {
		select {
		case <-ended:
			fail(errors.New("it has ended"))
		case <-time.After(50 * time.Millisecond):
		}
		if time.Since(start) > 2*time.Minute {
			fail(errors.New("it does not answer"))
		}
	}
	if err := command("admin", "user", "create", "--admin", "--username", "root", "--password", password,
		"--email", "root@example.com", "--must-change-password=false").Run(); err != nil {
		fail(err)
	}
	f.addUser = f.addGiteaUser
	return f
}

func (f *Forge) addGiteaUser(t testing.TB, name string) string {
	t.Helper()
	f.call(t, basic("root"), "POST", "/admin/users",
		map[string]any{"username": name, "email": name + "@example.com", "password": password, "must_change_password": false}, nil)
	return f.ScopedToken(t, User{Name: name}, "all")
}

// ScopedToken gives a user of a Gitea a further token, with scopes such as read:repository.
func (f *Forge) ScopedToken(t testing.TB, user User, scopes ...string) string {
	t.Helper()
	var token struct{ SHA1 string }
	f.call(t, basic(user.Name), "POST", "/users/"+user.Name+"/tokens", map[string]any{"name": fmt.Sprint(scopes), "scopes": scopes}, &token)
	return token.SHA1
}

func basic(name string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(name+":"+password))
}

func freeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func answers(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}

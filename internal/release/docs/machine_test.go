package docs

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testdb"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testforge"
	"github.com/agentsmith/agentsmith/internal/test/testotlp"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

// A machine is where the docs' commands run. All its servers are on loopback, and any
// other host is behind a proxy that fails the test.
type machine struct {
	env      []string
	fixtures string // a home folder, to be copied
}

func newMachine(t *testing.T, commands []piece) machine {
	m := machine{fixtures: t.TempDir()}
	set := func(name, value string) { m.env = append(m.env, name+"="+value) }
	serve := func(h http.Handler) string {
		server := httptest.NewServer(h)
		t.Cleanup(server.Close)
		return server.URL
	}

	proxy := serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a command has asked for %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		set(name, proxy)
	}
	set("no_proxy", "127.0.0.1")
	set("GIT_SSH_COMMAND", "false")
	set("DOCKER_HOST", "unix://"+m.fixtures+"/none") // its daemon would pull past the proxy, which containerd's client obeys

	url := serve(providertest.Handler(model))
	for _, name := range strings.Fields("GROQ OPENROUTER GOOGLE GEMINI MISTRAL TOGETHER COHERE SARVAM OPENAI ANTHROPIC OLLAMA LLAMACPP") {
		set(name+"_BASE_URL", url+"/v1")
		set(name+"_API_KEY", "key")
	}

	bin, python := build(t, commands), testenv.Python(t)
	set("PATH", strings.Join([]string{root + "/internal/release/docs/testdata/bin", bin, filepath.Dir(python), os.Getenv("PATH")}, ":"))
	set("ROOT", root)
	set("TEST_VENV", filepath.Dir(filepath.Dir(python)))
	set("GORACE", "atexit_sleep_ms=0")
	set("PYTHONPATH", testenv.Var(t, "AGENTSMITH_TEST_HARBOR", "Harbor's validator"))
	set("PIP_NO_INDEX", "1")
	set("CONTAINERD_ADDRESS", testenv.Var(t, "AGENTSMITH_TEST_CONTAINERD", "containerd"))
	set("DOCKER", testenv.Var(t, "AGENTSMITH_TEST_DOCKER", "Docker"))
	set("TEMPORAL", testenv.Var(t, "AGENTSMITH_TEST_TEMPORAL", "Temporal"))
	set("QUEUE", rand.Text())
	set("POSTGRES", testdb.Postgres(t))
	set("COLLECTOR", testotlp.Start(t).HTTP)
	image := "localhost/agentsmith-docs-" + strings.ToLower(rand.Text()) + ":latest"
	set("IMAGE", image)

	if out, err := m.bash(t, m.fixtures, "-c", read(t, "testdata/fixtures.sh")); err != nil {
		t.Fatalf("fixtures.sh: %v\n%s", err, out)
	}
	testbox.Containerd(t).DeriveAs(t, image, os.DirFS(m.fixtures+"/image"))

	hub := testforge.GitHub(t, "/api/v3")
	ann := hub.User(t, "ann")
	shop := hub.Repo(t, ann, "shop", m.fixtures+"/shop")
	set("GITHUB_API_URL", hub.API)
	set("GITHUB_TOKEN", ann.Token)
	set("ISSUE", shop.Issue(t, ann, "Too few boxes", read(t, m.fixtures+"/work/bug.md")))
	set("ORIGIN", shop.CloneURL)
	return m
}

// build returns a folder with the examples, and with any other program that a command gives to go run.
func build(t *testing.T, commands []piece) string {
	bin := t.TempDir()
	args := []string{"-ldflags=-s -w", "-o", bin, "./examples/..."}
	for _, command := range commands {
		for _, words := range calls(command.text) {
			if len(words) > 2 && words[0] == "go" && words[1] == "run" && inRoot(words[2]) && !listed(command) {
				args = append(args, words[2])
			}
		}
	}
	goCommand(t, "build", args...)
	return bin
}

// replies holds the model's reply to the first of these that a request has. They solve the fixtures' tasks.
var replies = [][2]string{
	{"VERDICT", "VERDICT: PASS"},
	{`{"files"`, `{"files": {"slugs.py": "", "test_slugs.py": "def test_import():\n    import slugs\n"}}`},
	{"get_patch(", maintest.Step(`run_command("sed -i 's,units // 6,(units + 5) // 6,' shop.py; echo '# Rounded up.' >>shop.py")` + "\nfinal_answer('Rounded up.')")},
	{"days_left", maintest.Step(`final_answer({"sku": "B2", "days_left": 1})`)},
	{"sales.png", maintest.Step("open('sales.png', 'w').close()\nfinal_answer('Done.')")},
	{"final_answer", maintest.Step(`final_answer("def double(n):\n    return 2 * n")`)},
	{"shop.py", `{"ranking": [1], "functions": ["shop.py:boxes"]}`},
	{"", maintest.Step("def double(n):\n    return 2 * n")},
}

var model = provider.Func(func(_ context.Context, req provider.Request) (provider.Reply, error) {
	asked, i := fmt.Sprint(req.Messages), 0
	for !strings.Contains(asked, replies[i][0]) {
		i++
	}
	return providertest.New(replies[i][1]).Complete(context.Background(), req)
})

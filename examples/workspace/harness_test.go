package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testbrowser"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestMain(m *testing.M) { maintest.Main(m, main) }

// hostile would run, load or leave if it were ever taken for markup.
const hostile = `<img src=/x onerror="document.title='owned'"><script>document.title='owned'</script>`

var shop = testrepo.Files{
	".gitignore":       "build/\n__pycache__/\n",
	"README.md":        "# Shop\n\nSee [the prices](shop/prices.py), [a site](http://127.0.0.1:9/) and [above](../../jobs).\n\n![logo](http://127.0.0.1:9/logo.png)\n\n" + hostile + "\n",
	"shop/__init__.py": "",
	"shop/prices.py":   "\"\"\"Prices, in cents.\"\"\"\n\n\ndef discount(cents, percent):\n    \"\"\"Return the price after a discount.\"\"\"\n    return cents - cents * percent // 10\n\n\ndef total(items):\n    return sum(discount(*item) for item in items)\n",
	"test_prices.py":   "import unittest\n\nfrom shop.prices import discount\n\n\nclass Prices(unittest.TestCase):\n    def test_none(self):\n        self.assertEqual(discount(500, 0), 500)\n",
}

const (
	issue    = "A discount of 10% makes an item free\n\n`discount(500, 10)` gives 0, and should give 450."
	mend     = `edit_file("shop/prices.py", "// 10", "// 100")` + "\n"
	addTest  = `edit_file("test_prices.py", "    def test_none", "    def test_ten(self):\n        self.assertEqual(discount(500, 10), 450)\n\n    def test_none")` + "\n"
	document = `edit_file("shop/prices.py", "after a discount", "after a discount, rounded up")` + "\n"
	explain  = `final_answer("Divide a percentage by 100\n\nCause: ` + "`discount`" + ` divided by 10, so every discount was ten times too large.\nChange: It divides by 100, and a test covers a discount of 10%.")`
	// linger ends by itself, if nothing stops it.
	linger = "print('still here', flush=True)\nimport time; time.sleep(90)"
)

// A server is the program, running.
type server struct {
	cmd          *exec.Cmd
	base, token  string
	data, tmp    string
	stdout       *bufio.Reader
	stderr       strings.Builder
	stop, killed func()
}

var keyName = regexp.MustCompile(`^\w+(_API_KEY\w*|_TOKEN)=`)

// command returns the program on a machine that has no key and no Ollama.
func command(t *testing.T, args ...string) *exec.Cmd {
	cmd := maintest.Command(t, args...)
	noOllama := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(noOllama.Close)
	cmd.Env = append(slices.DeleteFunc(cmd.Env, keyName.MatchString), "OLLAMA_BASE_URL="+noOllama.URL+"/v1", "AGENTSMITH_CACHE="+t.TempDir())
	return cmd
}

// start starts the program. It takes the address and the data of earlier, unless that is nil.
func start(t *testing.T, earlier *server, env []string, args ...string) *server {
	t.Helper()
	s := &server{data: filepath.Join(t.TempDir(), "data"), tmp: t.TempDir(), base: "http://127.0.0.1:0"}
	if earlier != nil {
		s.data, s.tmp, s.base = earlier.data, earlier.tmp, earlier.base
	}
	s.cmd = command(t, append(args, "--data", s.data, "--addr", strings.TrimPrefix(s.base, "http://"))...)
	s.cmd.Env, s.cmd.Stderr = slices.Concat(s.cmd.Env, env, []string{"TMPDIR=" + s.tmp}), &s.stderr
	pipe, err := s.cmd.StdoutPipe()
	testenv.Check(t, cmp.Or(err, s.cmd.Start()))
	s.stdout = bufio.NewReader(pipe)
	var once sync.Once
	s.killed = func() { once.Do(func() { _, _ = s.cmd.Process.Kill(), s.cmd.Wait() }) }
	s.stop = func() {
		once.Do(func() {
			_ = s.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
			rest, _ := io.ReadAll(s.stdout)
			if err := s.cmd.Wait(); err != nil || len(rest) > 0 {
				t.Errorf("%v after %q\n%s", err, rest, &s.stderr)
			}
		})
	}
	t.Cleanup(s.stop)
	line, _ := s.stdout.ReadString('\n')
	address := regexp.MustCompile(`^(http://127\.0\.0\.1:\d+)/\?token=(\w{26})\n$`).FindStringSubmatch(line)
	if address == nil {
		t.Fatalf("the program printed %q", line)
	}
	s.base, s.token = address[1], address[2]
	return s
}

func (s *server) get(t *testing.T, path string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.base+path, nil)
	testenv.Check(t, err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(request)
	testenv.Check(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	testenv.Check(t, err)
	return response.StatusCode, string(data)
}

// A draft is text that is streamed ahead of the reply to one request. The reply follows once done is closed.
type draft struct {
	request int64 // from 1
	text    string
	done    <-chan struct{}
}

// scripted serves a model, and returns the flags that choose it at a price of $1 for a million tokens.
func scripted(t *testing.T, model provider.Provider, drafts ...draft) []string {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n := requests.Add(1)
		if i := slices.IndexFunc(drafts, func(d draft) bool { return d.request == n }); i >= 0 {
			body, _ := io.ReadAll(r.Body) // it cannot be read once the response has begun
			r.Body = io.NopCloser(bytes.NewReader(body))
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "data: {\"choices\": [{\"delta\": {\"content\": %q}}]}\n\n", drafts[i].text)
			w.(http.Flusher).Flush()
			select {
			case <-drafts[i].done:
			case <-r.Context().Done():
				return
			}
		}
		providertest.Handler(model).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	prices := filepath.Join(t.TempDir(), "prices.json")
	testenv.Check(t, os.WriteFile(prices, []byte(`{"version": 1, "models": {"scripted": {"input": 1, "output": 1}}}`), 0o600))
	return []string{"--model-name", "scripted", "--provider-url", server.URL, "--prices", prices, "--python", testenv.Python(t)}
}

// A user is a person at the page.
type user struct {
	testbrowser.Tab
	*server
}

// newUser starts a browser, whose console must stay free of errors, such as breaches of the page's policy.
func newUser(t *testing.T) *user {
	t.Parallel()
	u := &user{Tab: testbrowser.New(t)}
	u.Look("light", 1280)
	messages := chromedp.Console(u.Ctx)
	var mu sync.Mutex
	var errors []string
	go func() {
		for message, err := range messages {
			text := fmt.Sprintf("%+v", message)
			if mu.Lock(); err == nil && !strings.Contains(text, "Failed to load resource") { // as after a form is refused
				errors = append(errors, text)
			}
			mu.Unlock()
		}
	}()
	t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		if len(errors) > 0 {
			t.Errorf("the console has %q", errors)
		}
	})
	return u
}

// logIn opens the address that s has printed.
func (u *user) logIn(s *server) {
	u.server = s
	u.open("/?token=" + s.token)
	u.Await("location.href", s.base+"/")
}

func (u *user) open(path string) { u.Helper(); u.Do(chromedp.Navigate(u.base + path)) }

// at waits until the page at path has loaded.
func (u *user) at(path string) {
	u.Helper()
	u.Await("document.readyState + ' ' + location.pathname", "complete "+path)
}

// sees waits until the elements that selector matches hold each text, and none of those that start with "!".
func (u *user) sees(selector string, texts ...string) {
	u.Helper()
	for _, text := range texts {
		text, absent := strings.CutPrefix(text, "!")
		u.Await(fmt.Sprintf("document.readyState === 'complete' && %s.includes(%q)", testbrowser.Texts(selector), text), fmt.Sprint(!absent))
	}
}

// send fills in fields, each a selector and a value, and sends the form of the first.
func (u *user) send(fields ...string) {
	u.Helper()
	u.Await(fmt.Sprintf("document.readyState === 'complete' && !!document.querySelector(%q)", fields[0]), "true")
	for field := range slices.Chunk(fields, 2) {
		u.Eval(fmt.Sprintf("document.querySelector(%q).value = %q", field[0], field[1]))
	}
	u.Eval(fmt.Sprintf("document.querySelector(%q).form.querySelector('button').click()", fields[0]))
}

// locate imports a repository, sets its test command and pastes an issue.
func (u *user) locate(repo, issue string) {
	u.Helper()
	u.send("#source", repo)
	u.at("/repos/1")
	u.Do(chromedp.SendKeys(chromedp.CSS("#command"), "python3 -m unittest\t")) // and no Save
	u.sees(".answer", "Saved.")
	u.send("#issue", issue)
	u.at("/jobs/1")
	u.sees("#next", "python3 -m unittest")
}

// screen checks that the page fits a desk and a phone, that its controls have names, and that
// no text has come alive. With -screenshots it saves the pictures.
func (u *user) screen(name string) {
	u.Helper()
	for _, view := range []struct {
		scheme string
		width  int64
	}{{"dark", 360}, {"dark", 1280}, {"light", 1280}} {
		u.Look(view.scheme, view.width)
		u.Await("document.documentElement.scrollWidth <= innerWidth", "true")
		u.Shoot(fmt.Sprint(name, "-", view.scheme, "-", view.width), chromedp.CaptureScreenshot())
	}
	u.Await(`[...document.querySelectorAll('input:not([type=hidden]), textarea')].filter(e => !e.labels.length && !e.ariaLabel).length`, "0")
	u.Await(`document.title === 'owned' || !!document.querySelector('main :is(script, [onerror], [style])')`, "false")
}

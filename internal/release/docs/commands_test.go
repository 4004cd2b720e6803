package docs

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// notRun holds a part of each command that cannot run in a test, and why. See [checkOnly] for what is done instead.
var notRun = map[string]string{
	"make test":       "it would run this test",
	"go test ":        "tests and long measurements, which would run within this one",
	"speed/run.sh":    "a long measurement, which installs its peers",
	"internal/peers":  "a long measurement, which installs its peers",
	"compare.py":      "it needs the whole of Harbor, and Docker Compose",
	"go get ":         "it downloads; .ci/newcomer runs it",
	"pip install":     "it downloads",
	"git clone":       "it downloads",
	"go install -C":   "it downloads; .ci/setup runs it",
	"sudo ":           "it changes the machine",
	"finetune.py":     "it downloads and trains a model; the tests of examples/finetune run it",
	"mini-swe-agent":  "it installs that agent, which takes long; the tests of bench/external run it",
	"internal/fit":    "it rewrites the ranking's source",
	"llamacpp:stock":  "it needs a second run, which the page leaves to a comment",
	"llama-server":    "another's server, with a real model",
	"ollama create":   "another's server, with a real model",
	"temporal server": "another's server; CI's stands in",
	"createdb":        "another's server; CI's stands in",
}

// standIns are for addresses, sizes, and servers, which would wait.
// See [newMachine] and shell.sh.
var standIns = [][2]string{
	{"https://github.com/ann/shop/issues/12", "$ISSUE"},
	{"http://127.0.0.1:8080/v1", "$GROQ_BASE_URL"},
	{"http://127.0.0.1:8080/conversations", "$served/conversations"},
	{"http://localhost:4318", "$COLLECTOR"},
	{"10.0.0.1:7233", "$TEMPORAL --queue $QUEUE"},
	{"postgres://bench@10.0.0.1/bench", "$POSTGRES"},
	{"--suite projects", "--suite projects --sample 1"},
	{"--executor containerd", "--executor containerd --image $IMAGE"},            // not to pull the default image
	{"bench doctor", "CONTAINERD_ADDRESS=~/none bench doctor"},                   // likewise
	{"bench run --suite harbor", "DOCKER_HOST=$DOCKER bench run --suite harbor"}, // its task's image is there
	{"bench worker", "serve 'Waiting for tasks' bench worker"},
	{"go run ./examples/service", "serve http:// service --port 0"},
	{"go run ./examples/workspace", "serve http:// workspace --addr 127.0.0.1:0"},
}

// harmless holds the programs beside our own that a command may run. Of them, go and ollama are those in testdata/bin.
var harmless = strings.Fields("go ollama make git python curl jq head echo printf cat cd export for done serve")

var (
	word       = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\$\([^)]*\)|[^\s'"|&;])+|[|&;]+`)
	comment    = regexp.MustCompile(`(?m)(^|\s+)# .*$`)
	unfinished = regexp.MustCompile(`(\\|\||&&)\n$`)
	assignment = regexp.MustCompile(`^\w+=`)
	address    = regexp.MustCompile(`localhost|\d+\.\d+\.\d+\.\d+`) // which might pass the proxy by
	notDialled = regexp.MustCompile(`--(allow-host|addr) \S+`)
)

// commands returns the lines of all sh blocks, each with those that continue it.
func commands(t *testing.T) (all []piece) {
	for _, block := range pieces(t, "```sh") {
		command := block
		command.text = ""
		for line := range strings.Lines(block.text) {
			block.line++
			command.text += comment.ReplaceAllString(line, "")
			if unfinished.MatchString(command.text) || strings.ContainsAny(word.ReplaceAllString(command.text, ""), `'"`) {
				continue
			}
			if strings.TrimSpace(command.text) != "" {
				all = append(all, command)
			}
			command.line, command.text = block.line, ""
		}
		if command.text != "" {
			t.Errorf("%s: the command does not end", command)
		}
	}
	return all
}

// calls returns the words of each program that a command runs.
func calls(command string) (all [][]string) {
	var words []string
	for _, w := range append(word.FindAllString(command, -1), ";") {
		switch {
		case strings.Trim(w, "|&;") == "" && words != nil:
			all, words = append(all, words), nil
		case w == ";", w == `\`, words == nil && (assignment.MatchString(w) || w == "do"):
		default:
			words = append(words, strings.Trim(w, `'"`))
		}
	}
	return all
}

func listed(command piece) bool {
	for part := range notRun {
		if strings.Contains(command.text, part) {
			return true
		}
	}
	return false
}

func withStandIns(command string) string {
	for _, s := range standIns {
		command = strings.ReplaceAll(command, s[0], s[1])
	}
	return command
}

func ours(program string) bool { return inRoot("examples/" + program + "/main.go") }

// obstacle returns what in a command must keep it from running, or "".
func obstacle(command piece) string {
	text := withStandIns(command.text)
	for _, words := range calls(text) {
		if !ours(words[0]) && !slices.Contains(harmless, words[0]) {
			return words[0]
		}
	}
	return address.FindString(notDialled.ReplaceAllString(text, ""))
}

func TestEachCommandIsRunOrListed(t *testing.T) {
	all := commands(t)
	for _, command := range all {
		if what := obstacle(command); what != "" && !listed(command) {
			t.Errorf("%s: a test cannot run a command with %s: see standIns, harmless and notRun", command, what)
		}
	}
	inUse := func(table, part string) {
		if !slices.ContainsFunc(all, func(command piece) bool { return strings.Contains(command.text, part) }) {
			t.Errorf("no command has %q: take it out of %s", part, table)
		}
	}
	for part := range notRun {
		inUse("notRun", part)
	}
	for _, s := range standIns {
		inUse("standIns", s[0])
	}
}

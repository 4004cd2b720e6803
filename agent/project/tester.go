package project

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

//go:embed harness.py
var harness string

// A Tester runs pytest on projects, each time in a fresh sandbox. Tests that
// fail are a [Report]; an error means that they could not be run.
type Tester struct {
	Opener sandbox.Opener
	// Config describes the sandboxes. Its Python supplies the packages, and its
	// time limit bounds one run of all tests. Its workspace, writable directories
	// and import allowlist are not used.
	Config sandbox.Config
}

// Ready reports whether the sandbox's interpreter has pytest and the named
// top-level modules.
func (t Tester) Ready(ctx context.Context, modules ...string) error {
	_, err := t.run(ctx, job{Needs: modules})
	return err
}

// Test runs the project's own tests, and measures their coverage.
func (t Tester) Test(ctx context.Context, project Files) (Report, error) {
	if err := project.Validate(); err != nil {
		return Report{}, fmt.Errorf("project: %w", err)
	}
	log, err := t.run(ctx, job{Files: project})
	if err != nil {
		return Report{}, err
	}
	return log.report(false), nil
}

// A job is the harness's input.
type job struct {
	Token  string   `json:"token"`
	Needs  []string `json:"needs"`
	Files  Files    `json:"files"`
	Hidden Files    `json:"hidden"`
}

func (t Tester) open(ctx context.Context) (sandbox.Sandbox, error) {
	if t.Opener == nil {
		return nil, errors.New("project: Tester.Opener is nil")
	}
	config := t.Config
	config.Workspace, config.Write, config.Imports = "", nil, nil
	return t.Opener.Open(ctx, config)
}

func (t Tester) run(ctx context.Context, j job) (runLog, error) {
	box, err := t.open(ctx)
	if err != nil {
		return runLog{}, err
	}
	defer box.Close()

	j.Token, j.Needs = rand.Text(), append([]string{"pytest"}, j.Needs...)
	input, _ := json.Marshal(j) // strings always encode
	var events boundedBuffer
	info := box.Info()
	result, err := box.Run(ctx, sandbox.Command{
		Args: []string{info.Python, "-u", "-c", harness}, Env: []string{"PYTHONOPTIMIZE=", "PYTHONUTF8=1"},
		Stdin: bytes.NewReader(input), Stdout: &events,
	})
	if err != nil {
		return runLog{}, err
	}
	// Without the sandbox's own paths, the same failure reads the same each time.
	portable := strings.NewReplacer(info.Workspace+"/project/", "", info.Workspace+"/", "")
	log := readLog(portable.Replace(string(events.data)), j.Token)
	switch {
	case log.missing != nil:
		return runLog{}, fmt.Errorf("project: %s cannot import %s: name an interpreter that can, since nothing is installed for you",
			info.Python, strings.Join(log.missing, ", "))
	case !log.ready:
		return runLog{}, fmt.Errorf("project: pytest did not start: %s", clip.Middle(cmp.Or(result.Stderr, result.Error), 600))
	}
	result.Stderr = portable.Replace(result.Stderr)
	log.result = result
	return log, nil
}

// A boundedBuffer keeps the first 8 MiB that it is given.
type boundedBuffer struct{ data []byte }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.data = append(b.data, p[:min(len(p), 8<<20-len(b.data))]...)
	return len(p), nil
}

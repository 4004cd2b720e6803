package repo

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

// The helper is the Python program that handles files inside the sandbox.
//
//go:embed helper/*.py
var helper embed.FS

const (
	helperTimeout = 10 * time.Minute
	maxReply      = 64 << 20 // the largest patch, escaped
	maxOutput     = 10_000   // of a tool; under the agent's default bound on an observation
)

// installHelper writes the helper to the sandbox's home. As files, its modules
// are compiled once, and not again at every call.
func (r *Repo) installHelper(ctx context.Context) error {
	sources := map[string]string{}
	files, _ := helper.ReadDir("helper") // what is embedded can be read
	for _, file := range files {
		source, _ := helper.ReadFile("helper/" + file.Name())
		sources[file.Name()] = string(source)
	}
	_, err := r.python(ctx, sources, "-c", sources["install.py"], r.state)
	return err
}

// params are the arguments of one of the helper's functions, by name.
type params = map[string]any

// call runs one of the helper's functions, named as MODULE.FUNCTION. A refusal
// is an ordinary error, in words for the model; a broken sandbox is marked with
// [agent.Abort].
func call[T any](ctx context.Context, r *Repo, function string, args any) (T, error) {
	var reply struct {
		Value   T
		Refused string
	}
	output, err := r.python(ctx, args, r.state, function)
	if err == nil {
		err = wrap("unreadable reply to "+function, json.Unmarshal(output, &reply))
	}
	if err == nil && reply.Refused != "" {
		err = errors.New(clip.Middle(reply.Refused, maxOutput))
	}
	return reply.Value, err
}

// python runs the sandbox's own interpreter, out of reach of the project's
// modules, with input as JSON.
func (r *Repo) python(ctx context.Context, input any, args ...string) ([]byte, error) {
	stdin, _ := json.Marshal(input) // it holds only strings and numbers
	output := &clip.Buffer{Head: maxReply}
	result, err := r.run(ctx, sandbox.Command{
		Args:  append([]string{r.info.Python, "-I", "-S", "-X", "utf8"}, args...),
		Stdin: bytes.NewReader(stdin), Stdout: output, Timeout: helperTimeout,
	})
	if err == nil && result.Status != sandbox.OK {
		err = failure(result)
	}
	return output.Bytes(), err
}

// run runs a command. An error means that the sandbox broke, and ends a run.
func (r *Repo) run(ctx context.Context, command sandbox.Command) (sandbox.Result, error) {
	result, err := r.box.Run(ctx, command)
	if err != nil {
		return result, agent.Abort(err)
	}
	return result, nil
}

// failure words the end of a command that should have succeeded.
func failure(result sandbox.Result) error {
	text := strings.TrimSpace(result.Stderr)
	if text == "" || result.Status != sandbox.Failed {
		text = joinLines(text, ending(result))
	}
	return errors.New(clip.Middle(text, 2000))
}

// ending says how a command ended.
func ending(result sandbox.Result) string {
	if result.Status == sandbox.OK || result.Status == sandbox.Failed {
		return fmt.Sprintf("exit code %d", result.ExitCode)
	}
	return result.Error
}

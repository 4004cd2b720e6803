package repo

import (
	"bytes"
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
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

// install writes the helper to the sandbox's home.
func (r *Repo) install(ctx context.Context) error {
	r.state = path.Join(r.info.Home, ".repo-"+rand.Text()[:8])
	names, _ := fs.Glob(helper, "helper/*.py")
	sources := map[string]string{}
	for _, name := range names {
		source, _ := helper.ReadFile(name)
		sources[path.Base(name)] = string(source)
	}
	_, err := r.python(ctx, sources, "-c", sources["install.py"], r.state)
	return err
}

// call runs one of the helper's operations. A refusal is an ordinary error, in
// words for the model; a broken sandbox is marked with [agent.Abort].
func call[T any](ctx context.Context, r *Repo, operation string, args any) (T, error) {
	var reply struct {
		Value   T
		Refused string
	}
	if args == nil {
		args = struct{}{}
	}
	output, err := r.python(ctx, args, r.state, operation)
	if err != nil {
		return reply.Value, err
	}
	if err := json.Unmarshal(output, &reply); err != nil {
		return reply.Value, fmt.Errorf("unreadable reply to %s: %w", operation, err)
	}
	if reply.Refused != "" {
		return reply.Value, errors.New(clip.Middle(reply.Refused, maxOutput))
	}
	return reply.Value, nil
}

// python runs the sandbox's own interpreter, out of reach of the project's
// modules, with input as JSON.
func (r *Repo) python(ctx context.Context, input any, args ...string) ([]byte, error) {
	stdin, err := json.Marshal(input)
	if err != nil {
		return nil, err
	}
	output := &head{limit: maxReply}
	result, err := r.run(ctx, sandbox.Command{
		Args:  append([]string{r.info.Python, "-I", "-S", "-X", "utf8"}, args...),
		Stdin: bytes.NewReader(stdin), Stdout: output, Timeout: helperTimeout,
	})
	if err == nil && result.Status != sandbox.OK {
		err = failure(result)
	}
	return output.data, err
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

// joinLines puts each text that is not empty on lines of its own.
func joinLines(texts ...string) string {
	var lines []string
	for _, text := range texts {
		if text = strings.TrimRight(text, "\r\n"); text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

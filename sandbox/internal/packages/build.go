package packages

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/pyindex"
)

var (
	//go:embed python/install.py
	installer string
	//go:embed python/demand.py
	demand string
)

// maxSize bounds both the downloads and the environment. PyTorch with CUDA needs a third of it.
const maxSize = 20 << 30

// buildLimits suit a compiler. Those of the config are meant for a model's steps.
var buildLimits = sandbox.Limits{Time: time.Hour, Memory: 8 << 30, Processes: 2048, OpenFiles: 4096, Disk: 2 * maxSize}

// A builder installs one set of packages.
type builder struct {
	opener        sandbox.Opener
	image, python string
	requirements  []string
	index         *pyindex.Client
}

// build returns a folder in scratch that is ready to be renamed to dir.
func (b *builder) build(ctx context.Context, scratch, dir string) (built string, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	m := &mirror{dir: filepath.Join(scratch, "mirror"), index: b.index, left: maxSize, files: map[string]pyindex.File{}}
	if err := errors.Join(os.Mkdir(m.dir, 0o755), publish(m.dir)); err != nil {
		return "", err
	}
	box, err := b.opener.Open(ctx, sandbox.Config{Image: b.image, Python: b.python, Read: []string{m.dir}, Limits: buildLimits})
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, box.Close()) }()

	// The interpreter is described before any package's code has run.
	env := &environment{dir: dir}
	if err := evaluate(ctx, box, installer+"\ndescribe()", env); err != nil {
		return "", err
	}
	fetch := sandbox.Func{Name: "fetch", Params: []string{"name"}}
	fetch.Call = func(ctx context.Context, args json.RawMessage) (json.RawMessage, error) {
		var request struct{ Name string }
		err := json.Unmarshal(args, &request)
		if err == nil {
			err = m.fetch(ctx, request.Name)
		}
		if err != nil {
			cancel(err) // pip would go on without that file, and the error is not for the build to read
		}
		return json.RawMessage("null"), nil
	}
	args, _ := json.Marshal([]any{b.requirements, guestPath(m.dir), demand}) // strings cannot fail
	err = evaluate(ctx, box, fmt.Sprintf("install(fetch, *json.loads(%q))", args), &env.Modules, fetch)
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return "", err
	}
	env.Modules = slices.DeleteFunc(env.Modules, func(name string) bool { return !pyindex.Plain(name) }) // a prompt shows them

	built = filepath.Join(scratch, "environment")
	if err := sandbox.CopyOut(ctx, box, "site-packages", filepath.Join(built, "site-packages"), maxSize); err != nil {
		return "", err
	}
	return built, env.finish(built)
}

// evaluate runs a step that prints either its result as JSON, or why it has failed.
func evaluate(ctx context.Context, box sandbox.Executor, source string, result any, funcs ...sandbox.Func) error {
	r, err := box.Exec(ctx, sandbox.Code{Source: source, Funcs: funcs})
	if err != nil {
		return err
	}
	if r.Status != sandbox.OK {
		return errors.New(clip.Middle(cmp.Or(strings.TrimSpace(r.Output), r.Error), 4000))
	}
	output := strings.TrimSpace(r.Output) // the interpreter may have warned of something first
	return json.Unmarshal([]byte(output[strings.LastIndexByte(output, '\n')+1:]), result)
}

package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/shell"
)

// ErrTooLarge reports a file or tree that is larger than the caller's limit.
var ErrTooLarge = errors.New("larger than the limit")

// ReadFile returns the contents of a regular file in a sandbox, byte for byte.
// The path is a guest path, absolute or relative to the workspace. The error
// matches [ErrTooLarge] for a file of more than limit bytes, and
// [fs.ErrNotExist] or [fs.ErrPermission] where those apply.
//
// Like the other functions on files, it runs sh and cat or tar in the sandbox, so
// symbolic links are followed there and never on the host.
func ReadFile(ctx context.Context, c Commander, path string, limit int64) ([]byte, error) {
	// Reading a pipe or a device might never end.
	const script = `[ -e "$1" ] || exit 66; [ -f "$1" ] || exit 67; [ -r "$1" ] || exit 68; exec cat <"$1"`
	data := &clip.Buffer{Head: int(min(limit, math.MaxInt)), Err: tooLarge(limit)}
	if err := runScript(ctx, c, "read", path, script, Command{Stdout: data}); err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

// WriteFile writes a file in a sandbox, and makes its directory if need be. A
// file that exists keeps its mode.
func WriteFile(ctx context.Context, c Commander, path string, data []byte) error {
	const script = `[ ! -e "$1" ] || [ -f "$1" ] || exit 67
dir=${1%/*}/; [ -d "$dir" ] || mkdir -p "$dir" || exit; exec cat >"$1"`
	return runScript(ctx, c, "write", path, script, Command{Stdin: bytes.NewReader(data)})
}

// runScript runs a script on a path, which it gets as $1.
func runScript(ctx context.Context, c Commander, op, path, script string, cmd Command) error {
	arg := path
	if !strings.HasPrefix(path, "/") {
		arg = "./" + path // never an option, and never looked up on CDPATH
	}
	cmd.Args = shell.Args(script, arg)
	result, err := c.Run(ctx, cmd)
	// By these exit statuses a script says what is wrong with its path.
	problem := map[int]error{66: fs.ErrNotExist, 67: errors.New("not a regular file"), 68: fs.ErrPermission}[result.ExitCode]
	switch {
	case err != nil:
	case result.Status == OK:
		return nil
	case problem != nil:
		err = problem
	case result.Status == Failed:
		err = errors.New(clip.Line(cmp.Or(result.Stderr, result.Error), 500))
	default:
		err = errors.New(result.Error)
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

func tooLarge(limit int64) error { return fmt.Errorf("%w of %d bytes", ErrTooLarge, limit) }

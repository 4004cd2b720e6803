package swebench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/shell"
)

// An interpreter is the Python that runs a checkout's tests.
type interpreter struct {
	path      string
	prefixes  []string // of its virtualenv and of its installation
	runsSteps bool     // whether it is new enough for a sandbox's steps too
}

func probe(ctx context.Context, name string) (interpreter, error) {
	const source = `import sys; print("\n".join([str(sys.version_info >= (3, 8)), sys.executable, sys.prefix, ` +
		`getattr(sys, "real_prefix", getattr(sys, "base_prefix", sys.prefix))]))`
	out, err := exec.CommandContext(ctx, name, "-E", "-c", source).Output() // Python 2 has no -I
	if err != nil {
		return interpreter{}, fmt.Errorf("running the interpreter %s: %w", name, err)
	}
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	if len(lines) != 4 {
		return interpreter{}, fmt.Errorf("%s is not a Python interpreter", name)
	}
	return interpreter{path: lines[1], prefixes: slices.Compact(lines[2:]), runsSteps: lines[0] == "True"}, nil
}

// writeCommands makes dir, with the names by which scripts call p.
func (p interpreter) writeCommands(dir string) error {
	err := os.Mkdir(dir, 0o755)
	for name, args := range map[string]string{"python": "", "python3": "", "pytest": " -m pytest"} {
		text := "#!/bin/sh\nexec " + shell.Quote(p.path) + args + ` "$@"` + "\n"
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755))
	}
	return err
}

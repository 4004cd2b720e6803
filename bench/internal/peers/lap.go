//go:build linux

package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/agentsmith/agentsmith/internal/cachedir"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/test/mbppscript"
)

const ours = "agentsmith"

var (
	//go:embed peer.py
	peer string
	//go:embed requirements.txt
	requirements string
)

// A lap is one agent's run over the tasks, from the start of its process.
type lap struct {
	name  string
	tasks int
	// There is no CPU time, since that of a process which ends with its sandbox
	// is counted for no parent.
	wall time.Duration
	peak int64 // of the largest process

	Resolved int
	Imports  float64
}

// install builds our program in dir, and returns the interpreter of a cached
// virtualenv that has the peers.
func install(ctx context.Context, dir string) (python string, err error) {
	venv, err := cachedir.Path("peers-" + records.Hash(requirements))
	if err != nil {
		return "", err
	}
	python, complete := filepath.Join(venv, "bin", "python"), filepath.Join(venv, "complete")
	steps := [][]string{{"go", "build", "-o", filepath.Join(dir, ours), "./examples/bench"}}
	if _, err := os.Stat(complete); err != nil {
		log.Printf("installing the peers in %s", venv)
		steps = append(steps, []string{"python3", "-m", "venv", "--clear", venv},
			append([]string{python, "-m", "pip", "install", "-q"}, strings.Fields(requirements)...))
	}
	for _, args := range steps {
		if out, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, out)
		}
	}
	return python, os.WriteFile(complete, nil, 0o600)
}

func (r race) lap(ctx context.Context, name string, tasks []mbppscript.Task) (lap, error) {
	path, err := r.write(tasks)
	if err != nil {
		return lap{}, err
	}
	work, err := os.MkdirTemp(r.dir, "lap")
	if err != nil {
		return lap{}, err
	}
	args := r.command(name, path)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = work, &stderr
	cmd.Env = []string{ // no keys, and no price list from the network
		"PATH=" + os.Getenv("PATH"), "HOME=" + work, "LITELLM_LOCAL_MODEL_COST_MAP=True", "MSWEA_SILENT_STARTUP=1",
	}
	start := time.Now()
	out, err := cmd.Output()
	if err != nil {
		return lap{}, fmt.Errorf("%s: %w\n%s", name, err, clip.Middle(stderr.String(), 3000))
	}
	l := lap{name: name, tasks: len(tasks), wall: time.Since(start)}
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		l.peak = int64(usage.Maxrss) << 10 //nolint:unconvert // 32 bits on some machines
	}
	log.Printf("%s: %d tasks in %.1f s", name, l.tasks, l.wall.Seconds())
	if name == ours {
		l.Resolved = strings.Count(stderr.String(), "codeact: resolved\n")
		return l, nil
	}
	out = bytes.TrimSpace(out)
	return l, json.Unmarshal(out[bytes.LastIndexByte(out, '\n')+1:], &l)
}

func (r race) command(name, tasks string) []string {
	workers, url := strconv.Itoa(r.workers), r.pythonURL
	switch name {
	case ours:
		interpreter, _ := filepath.EvalSymlinks(r.python) // the peers' own, or else the default
		return []string{filepath.Join(r.dir, ours), "run", "--suite", "mbpp", "--tasks", tasks, "--workers", workers,
			"--model-name", "scripted", "--provider-url", url, "--executor", "rlimit", "--python", interpreter}
	case "mini-swe-agent":
		url = r.shellURL
	}
	return []string{r.python, "-c", peer, name, url, tasks, workers}
}

//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testimage"
)

func TestMain(m *testing.M) { maintest.Main(m, main) }

func TestProgram(t *testing.T) {
	for name, c := range map[string]struct {
		config, input  string
		args           []string
		stdout, stderr string
		status         int
	}{
		"piped":      {input: "\ufeffimport math\r\nif 1:\r\n\r\n  final_answer(math.sqrt(4))\r\nprint('on')\r\n5", stdout: "2.0\non\n"},
		"allowlist":  {input: "print(1)\nimport os", stdout: "1\n", stderr: "ImportError", status: 1},
		"timeout":    {config: `{"max_execution_time_seconds": 2}`, input: "while True: pass", stderr: "timed out", status: 1},
		"clipped":    {config: `{"max_output_bytes": 4}`, input: "print('abcdefgh')", stdout: "ab\n[... 5 bytes left out ...]\nh\n"},
		"bad config": {config: `{"max_memory_mb": "lots"}`, stderr: "config.json: line 1: max_memory_mb", status: 1},
		"bad usage":  {args: []string{"a", "b"}, status: 2},
		"flags and file": {
			config: `{"authorized_imports": ["os"], "env": {"A": "1", "B": "1"}}`, args: []string{"--env", "B=2"},
			input: "import os; print(os.environ['A'], os.environ['B'])", stdout: "1 2\n",
		},
		"repl": {
			args:  []string{"-i"},
			input: "def f():\n    return [1,\n2]\n\n1/0\n)\nf()\nexit\nprint('no')\n", stdout: "[1, 2]\n", stderr: "ZeroDivisionError",
		},
		"repl to EOF": {args: []string{"-i"}, input: "for i in 1, 2:\n    print(i)", stdout: "1\n2\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.config != "" {
				path := filepath.Join(t.TempDir(), "config.json")
				if err := os.WriteFile(path, []byte(c.config), 0o644); err != nil {
					t.Fatal(err)
				}
				c.args = append(c.args, path)
			}
			cmd := maintest.Command(t, append(c.args, "--executor", "rlimit")...)
			cmd.Stdin = strings.NewReader(c.input)
			stdout, stderr, status := maintest.Run(t, cmd)
			if stdout != c.stdout || !strings.Contains(stderr, c.stderr) || status != c.status {
				t.Errorf("status %d\nstdout: %s\nstderr: %s", status, stdout, stderr)
			}
		})
	}
}

func TestOutputStreamsAndImagesAreSaved(t *testing.T) {
	t.Parallel()
	plot := testimage.New("plot", 4, 3).Data
	cmd := maintest.Command(t, "--executor", "rlimit")
	temp := t.TempDir()
	cmd.Env = append(cmd.Env, "TMPDIR="+temp)
	cmd.Stdin = strings.NewReader(fmt.Sprintf("from IPython.display import Image\nprint('x' * 100000)\nImage(bytes.fromhex('%x'))", plot))
	stdout, stderr, status := maintest.Run(t, cmd)
	name := strings.TrimPrefix(strings.TrimSpace(stderr), "Image: ")
	saved, err := os.ReadFile(name)
	// More than a Result keeps can only have streamed.
	if len(stdout) != 100001 || status != 0 || !strings.HasPrefix(name, temp) || filepath.Ext(name) != ".png" || !bytes.Equal(saved, plot) {
		t.Errorf("status %d, %d bytes of output, %v\nstderr: %s", status, len(stdout), err, stderr)
	}
}

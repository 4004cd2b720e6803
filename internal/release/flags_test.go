package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestFlagsOnlyGrow(t *testing.T) {
	bin, args := t.TempDir(), []string{}
	for _, p := range list(t, "./examples/...") {
		if !strings.Contains(p.ImportPath, "/internal/") {
			args = append(args, p.ImportPath)
		}
	}
	goCommand(t, append([]string{"build", race(), "-ldflags=-s -w", "-o", bin}, args...)...)
	programs, err := os.ReadDir(bin)
	if err != nil {
		t.Fatal(err)
	}
	var commands, now []string
	for _, program := range programs {
		commands = append(commands, program.Name())
	}
	for name := range strings.FieldsSeq("run grade export report compare replay doctor worker") {
		commands = append(commands, "bench "+name)
	}
	flagLine := regexp.MustCompile(`(?m)^ {2}(?:(-\w), | {4})(--[\w-]+)`)
	for _, command := range commands {
		words := strings.Fields(command + " --help")
		cmd := exec.Command(filepath.Join(bin, words[0]), words[1:]...)
		cmd.Dir = bin
		help, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s --help: %v", command, err)
		}
		now = append(now, command)
		for _, m := range flagLine.FindAllStringSubmatch(string(help), -1) {
			if now = append(now, command+" "+m[2]); m[1] != "" {
				now = append(now, command+" "+m[1])
			}
		}
	}
	keep(t, "testdata/flags.txt", now)
}

package release

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "add what is new to testdata/flags.txt")

// onlyGrows compares what the programs offer with a record, one promise a line. A
// line may be added, and never removed or changed.
func onlyGrows(t *testing.T, path string, now []string) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range recorded {
		if !slices.Contains(now, line) {
			t.Errorf("released, and now gone or changed: %s", line)
		}
	}
	for _, line := range now {
		if !slices.Contains(recorded, line) && !*update {
			t.Errorf("not in %s (go test ./internal/release -update): %s", path, line)
		}
	}
	if *update {
		all := slices.Compact(slices.Sorted(slices.Values(append(recorded, now...))))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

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
	for name := range strings.FieldsSeq("run mine grade export report compare replay doctor worker") {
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
	onlyGrows(t, "testdata/flags.txt", now)
}

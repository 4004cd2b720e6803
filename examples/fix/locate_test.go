package main

import (
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestSuspectsAndTheirTools(t *testing.T) {
	dir := testrepo.New(t, files{"hi.go": "package hi\n\nfunc Greet() string { return word() }\n\nfunc word() string { return \"Helo\" }\n"})
	steps := []string{`edit_file("hi.go", "Helo", "Hello")` + "\n" + `print(callers("word") if "callers" in dir() else "no graph")`, answer}
	for _, on := range []bool{true, false} {
		args, seen := []string{"Greet() has a typo"}, "hi.go:3-3 Greet calls word"
		if !on {
			args, seen = append(args, "--no-locate"), "no graph"
		}
		cmd, model := command(t, dir, steps, args...)
		_, log := succeed(t, cmd, dir)
		messages := model.Requests()[1].Messages
		contains(t, messages[3].Text, seen)
		if prompt := messages[1].Text; strings.Contains(prompt, "hi.go:5-5 word (") != on || strings.Contains(log, "Suspects  hi.go") != on {
			t.Errorf("with %q the prompt was\n%s\nand the log\n%s", args, prompt, log)
		}
	}
}

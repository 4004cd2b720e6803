package main

import (
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestMCPTools(t *testing.T) {
	dir := testrepo.New(t, files{"greeting": "Helo\n"})
	steps := []string{`edit_file("greeting", "Helo", hint()); final_answer("Done.")`}
	cmd, _ := command(t, dir, steps, append(maintest.MCP(t, "Howdy"), "--test", "grep Howdy greeting", "A typo here")...)
	patch, _ := succeed(t, cmd, dir)
	contains(t, patch, "+Howdy")
}

package agent

import (
	"regexp"
	"strings"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// describe words the result of running code, which is what: a step or a block.
func describe(what string, r sandbox.Result) string {
	var variables string
	switch r.Variables {
	case sandbox.RolledBack:
		variables = "Variables are back as they were before this " + what + ". Files keep their changes; threads and child processes have ended."
	case sandbox.Lost:
		variables = "Python was restarted: all variables, functions and imports are gone."
	}
	return joinLines(r.Output, r.Value, r.Error, variables)
}

var definition = regexp.MustCompile(`(?m)^def (\w+)`)

// afterSilence tells a model whose code neither printed nor called a tool how
// a task ends. Small ones take a definition for an answer.
func (c *conversation) afterSilence(code string) string {
	if names := definition.FindAllStringSubmatch(code, -1); c.task.Source && names != nil {
		return "That defined a function, and neither tested it nor handed it in. To hand it in, run final_answer(" + names[len(names)-1][1] + ")."
	}
	return "Go on, or call final_answer(...) if you are done."
}

func (u ToolUse) text() string {
	if u.Failed {
		return "Error: " + u.Output
	}
	return u.Output
}

func orNothing(output string) string {
	if strings.TrimSpace(output) == "" {
		return "(no output)"
	}
	return output
}

// reminder tells a model whose reply held no action what happened and what to
// write instead.
func (c *conversation) reminder(step Step) string {
	switch reply := step.Reply; {
	case reply.Finish == provider.FinishLength:
		return "Nothing was run, because your reply reached the output limit. Think less and take a smaller step."
	case reply.Finish == provider.FinishFilter:
		return "Nothing was run, because the provider withheld your reply."
	case c.Executor != nil:
		return "No code was found. Write one ```python block. To finish, call final_answer(...) in it."
	case step.Action.Code != "":
		return "Nothing was run, because code blocks do not run here. Call a tool, or final_answer to finish."
	}
	return "No tool call was found. Call a tool, or final_answer to finish."
}

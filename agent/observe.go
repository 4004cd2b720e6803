package agent

import (
	"strings"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// describeStep words the result of running code.
func describeStep(r sandbox.Result) string {
	var variables string
	switch r.Variables {
	case sandbox.RolledBack:
		variables = "Variables are back as they were before this step. Files keep their changes; threads and child processes have ended."
	case sandbox.Lost:
		variables = "Python was restarted: all variables, functions and imports are gone."
	}
	return joinLines(r.Output, r.Value, r.Error, variables)
}

// redefinitions tells a model that took the manual's stubs for code to fill in.
func (c *conversation) redefinitions(code string) (notes []string) {
	for _, spec := range c.specs {
		if strings.Contains("\n"+code, "\ndef "+spec.Name+"(") {
			notes = append(notes, spec.Name+" is provided: call it, do not define it. A definition hides it for one step.")
		}
	}
	return notes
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

package repo

import (
	"context"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// Tools returns read_file, edit_file, write_file, list_files, search_code,
// search_function_or_class_definition_in_code, find_references, run_command,
// get_patch and, if there are tests, run_tests.
//
// Each returns text; a long one is cut and says how to narrow it. A path is
// relative to the workspace, absolute, or under /testbed, which stands for the
// workspace wherever it lies.
func (r *Repo) Tools() []agent.Tool {
	tools := []agent.Tool{
		agent.NewTool("read_file",
			"Return a file's lines as 'N: text', from start_line to end_line inclusive. The numbers are not part of the file.",
			legible(relay[readArgs](r, "read"))),
		agent.NewTool("edit_file",
			"Replace old_str, which must occur exactly once in the file, with new_str. Copy it exactly, with its indentation.",
			change[editArgs](r, "edit")),
		agent.NewTool("write_file", "Create a file, or replace all of its content.", change[writeArgs](r, "write")),
		agent.NewTool("list_files",
			"List the files under a directory, one a line. pattern is a glob such as '*.py'.",
			relay[listArgs](r, "list")),
		agent.NewTool("search_code",
			"Find lines that match a regular expression, as 'path:LINE text'. file_pattern is a glob such as '*.py', or a directory.",
			legible(r.search)),
		agent.NewTool("search_function_or_class_definition_in_code",
			"Find where a function, class or 'Class.method' is defined.",
			relay[definitionArgs](r, "definitions")),
		agent.NewTool("find_references",
			"Find where a name is used. filepath and line say which definition is meant.",
			relay[referenceArgs](r, "references")),
		agent.NewTool("run_command",
			"Run a shell command in the project's environment. Returns its output and exit code.",
			r.runCommand),
	}
	if r.hasTests() {
		tools = append(tools, agent.NewTool("run_tests", "Run the project's tests. Returns the result, failures first.", r.runTests))
	}
	return append(tools, agent.NewTool("get_patch", "Return all changes so far as a unified diff.", r.getPatch))
}

type readArgs struct {
	Path  string `json:"filepath"`
	Start int    `json:"start_line,omitempty"`
	End   int    `json:"end_line,omitempty"`
}

type editArgs struct {
	Path string `json:"filepath"`
	Old  string `json:"old_str"`
	New  string `json:"new_str"`
}

type writeArgs struct {
	Path    string `json:"filepath"`
	Content string `json:"content"`
}

type listArgs struct {
	Directory string `json:"directory,omitempty"`
	Pattern   string `json:"pattern,omitempty"`
}

type definitionArgs struct {
	Name string `json:"name"`
}

type referenceArgs struct {
	Name string `json:"name"`
	Path string `json:"filepath,omitempty"`
	Line int    `json:"line,omitempty"`
}

// relay makes one of the helper's operations the function of a tool.
func relay[Args any](r *Repo, operation string) func(context.Context, Args) (string, error) {
	return func(ctx context.Context, args Args) (string, error) {
		text, err := call[string](ctx, r, operation, args)
		return clip.Middle(text, 5*maxOutput), err // the helper bounds it in characters, but is not trusted to
	}
}

var controls = strings.NewReplacer("\r\n", "\n", "\r", "␍", "\b", "␈", "\x1b", "␛")

// legible shows as symbols the control characters in what a tool quotes from a
// file. Printed as they are, they would draw over the text around them.
func legible[Args any](tool func(context.Context, Args) (string, error)) func(context.Context, Args) (string, error) {
	return func(ctx context.Context, args Args) (string, error) {
		text, err := tool(ctx, args)
		return controls.Replace(text), err
	}
}

// change is relay for an operation that changes files.
func change[Args any](r *Repo, operation string) func(context.Context, Args) (string, error) {
	return func(ctx context.Context, args Args) (string, error) {
		r.changing.Lock()
		defer r.changing.Unlock()
		return relay[Args](r, operation)(ctx, args)
	}
}

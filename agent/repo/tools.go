package repo

import (
	"context"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// Tools returns read_file, edit_file, write_file, list_files, search_code,
// search_function_or_class_definition_in_code, find_references, run_command,
// run_python, get_patch and, if there are tests, run_tests.
//
// Each returns text; a long one is cut and says how to narrow it, while the model's
// code gets up to 4 MiB of it as [agent.ToolResult.Whole]. A path is
// relative to the workspace, absolute, or under /testbed, which stands for the
// workspace wherever it lies.
//
// Those that change no file are declared [agent.ReadOnly].
func (r *Repo) Tools() []agent.Tool {
	tools := append(r.fileTools(),
		reader(agent.NewTool("search_code",
			"Find lines that match a regular expression, as 'path:LINE text'. file_pattern is a glob such as '*.py', or a directory.",
			legible((&searcher{Repo: r}).search))),
		reader(agent.NewTool("search_function_or_class_definition_in_code",
			"Show the definition of a function, class or 'Class.method'.",
			legible(r.findDefinition))),
		reader(agent.NewTool("find_references",
			"Find where a name is used. filepath and line say which definition is meant.",
			legible(r.findReferences))),
		r.commandTool("Run a shell command in the project's environment."),
		agent.NewTool("run_python", "Like run_command, for code in a new process of the project's own Python.", r.runPython),
	)
	if r.hasTests() {
		tools = append(tools, r.testTool())
	}
	// It stages the files in the snapshot, which the searches read, so it runs alone.
	return append(tools, agent.ReadOnly(agent.NewTool("get_patch", "Return all changes so far as a unified diff.", r.getPatch)))
}

func (r *Repo) fileTools() []agent.Tool {
	return []agent.Tool{
		reader(agent.NewTool("read_file",
			"Return a file's lines as 'N: text', from start_line to end_line inclusive. The numbers are not part of the file.",
			legible(relay[readArgs](r, "source.read")))),
		agent.NewTool("edit_file",
			"Replace old_str, which must occur exactly once in the file, with new_str. Copy it exactly, with its indentation.",
			relay[editArgs](r, "editing.edit")),
		agent.NewTool("write_file", "Create a file, or replace all of its content.", relay[writeArgs](r, "editing.write")),
		reader(agent.NewTool("list_files",
			"List the files under a directory, one a line. pattern is a glob such as '*.py'.",
			relay[listArgs](r, "listing.list_files"))),
	}
}

// reader declares a tool whose every call is a process of its own that changes nothing in
// the workspace or the snapshot.
func reader(tool agent.Tool) agent.Tool { return agent.Parallel(agent.ReadOnly(tool)) }

// The names in these arguments are those of the helper's parameters too.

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

// relay makes one of the helper's functions the function of a tool.
func relay[Args any](r *Repo, function string) func(context.Context, Args) (agent.Report, error) {
	return func(ctx context.Context, args Args) (agent.Report, error) {
		if strings.HasPrefix(function, "editing.") { // the others only read
			r.changing.Lock()
			defer r.changing.Unlock()
		}
		reply, err := call[toolReply](ctx, r, function, args)
		return reply.report(), err
	}
}

// A toolReply is what the helper's function for a tool returns.
type toolReply struct {
	Text, Whole, Subject string
	Notes                []string
	// Wants, if set, takes the place of all that: see [Repo.callIndexed].
	Wants []string
}

func (reply toolReply) report() agent.Report {
	// The helper bounds its text in characters, but is not trusted to.
	report := abridged(clip.Middle(reply.Text, 5*maxOutput), reply.Whole)
	report.Notes, report.Subject = clip.Notes(nil, reply.Notes...), reply.Subject[:min(len(reply.Subject), 4096)]
	return report
}

var controls = strings.NewReplacer("\r\n", "\n", "\r", "␍", "\b", "␈", "\x1b", "␛")

// legible shows as symbols the control characters in what a tool quotes from a
// file. Printed as they are, they would draw over the text around them.
func legible[Args any](tool func(context.Context, Args) (agent.Report, error)) func(context.Context, Args) (agent.Report, error) {
	return func(ctx context.Context, args Args) (agent.Report, error) {
		report, err := tool(ctx, args)
		for _, text := range []*string{&report.Text, &report.Whole} {
			if strings.Contains(*text, "\r") || strings.Contains(*text, "\b") || strings.Contains(*text, "\x1b") { // far faster than replacing nothing
				*text = controls.Replace(*text)
			}
		}
		return report, err
	}
}

// getPatch never cuts the patch, which a caller may apply. Git skips the
// remarks before it.
func (r *Repo) getPatch(ctx context.Context, _ struct{}) (string, error) {
	c, err := r.changes(ctx)
	return c.omissions() + c.Patch, err
}

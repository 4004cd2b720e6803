package repo

import (
	"context"
	"errors"
	"path"
	"regexp"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo/internal/mirror"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

// Tools returns read_file, edit_file, write_file, list_files, search_code,
// search_function_or_class_definition_in_code, find_references, run_command,
// get_patch and, if there are tests, run_tests.
//
// Each returns text; a long one is cut and says how to narrow it. A path is
// relative to the workspace, absolute, or under /testbed, which stands for the
// workspace wherever it lies.
//
// Those that change no file are declared [agent.ReadOnly].
func (r *Repo) Tools() []agent.Tool {
	tools := append(r.fileTools(),
		reader(agent.NewTool("search_code",
			"Find lines that match a regular expression, as 'path:LINE text'. file_pattern is a glob such as '*.py', or a directory.",
			legible(r.search))),
		reader(agent.NewTool("search_function_or_class_definition_in_code",
			"Find where a function, class or 'Class.method' is defined.",
			relay[definitionArgs](r, "symbols.definitions"))),
		reader(agent.NewTool("find_references",
			"Find where a name is used. filepath and line say which definition is meant.",
			relay[referenceArgs](r, "symbols.references"))),
		r.commandTool("Run a shell command in the project's environment."),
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

func (r *Repo) commandTool(does string) agent.Tool {
	return agent.NewTool("run_command", does+" Returns its output and exit code.", r.runCommand)
}

// reader declares a tool whose every call is a process of its own that writes nothing, not
// even to the snapshot.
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

type definitionArgs struct {
	Name string `json:"name"`
}

type referenceArgs struct {
	Name string `json:"name"`
	Path string `json:"filepath,omitempty"`
	Line int    `json:"line,omitempty"`
}

// relay makes one of the helper's functions the function of a tool.
func relay[Args any](r *Repo, function string) func(context.Context, Args) (string, error) {
	return func(ctx context.Context, args Args) (string, error) {
		if strings.HasPrefix(function, "editing.") { // the others only read
			r.changing.Lock()
			defer r.changing.Unlock()
		}
		text, err := call[string](ctx, r, function, args)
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

// getPatch never cuts the patch, which a caller may apply. Git skips the
// remarks before it.
func (r *Repo) getPatch(ctx context.Context, _ struct{}) (string, error) {
	c, err := r.changes(ctx)
	return c.omissions() + c.Patch, err
}

type commandArgs struct {
	Command string `json:"command"`
	Dir     string `json:"workdir,omitempty"`
}

func (r *Repo) runCommand(ctx context.Context, in commandArgs) (report agent.Report, err error) {
	if strings.TrimSpace(in.Command) == "" || strings.ContainsRune(in.Command, 0) {
		return report, errors.New("the command is empty or holds a NUL character")
	}
	text, assumed := withoutTestbed(in.Command, r.info.Workspace)
	output := clip.Ends(maxOutput)
	command := r.script(text, output)
	if in.Dir != "" {
		command.Dir, err = call[string](ctx, r, "listing.existing_directory", params{"directory": in.Dir})
		if err != nil {
			return report, err
		}
	}
	result, err := r.run(ctx, command)
	if err != nil {
		return report, err
	}
	var advice string
	if output.Cut() {
		advice = "[The output is cut: filter it with grep, head or tail.]"
	}
	text = joinLines(output.String(), advice, assumed, clip.Middle(ending(result), 1000), joinLines(result.Notes...))
	return agent.Report{Text: strings.ToValidUTF8(text, "\uFFFD"), Failed: result.Status != sandbox.OK}, nil
}

// testbed is where SWE-bench's images have the repository, so models have learnt
// to look for one there.
const testbed = "/testbed"

// shellToken matches what decides whether /testbed is a path in a command: text
// that is printed or quoted, a here-document with all that follows it, or a word's start.
var shellToken = regexp.MustCompile(`\\.|\b(?:echo|printf) (?:'[^']*'|"[^"]*"|[^;&|>\n])*|'[^']*'|"(?:\\.|[^"\\])*"|<<(?s:.*)|` +
	`(?:^|[\s=:;&|(<>])/testbed[\w.-]*`)

// quotedPath matches a path under /testbed that stands in quotes by itself.
var quotedPath = regexp.MustCompile(`^(["'])/testbed(/\S*|["'])$`)

// withoutTestbed puts the workspace in the place of /testbed. Text that a
// command prints or writes stays.
func withoutTestbed(command, workspace string) (changed, note string) {
	if mirror.Under(workspace, testbed) {
		return command, ""
	}
	quoted := quote(workspace)
	changed = shellToken.ReplaceAllStringFunc(command, func(token string) string {
		if before, ok := strings.CutSuffix(token, testbed); ok && len(before) <= 1 {
			return before + quoted
		}
		if m := quotedPath.FindStringSubmatch(token); m != nil {
			return quoted + m[1] + m[2]
		}
		return token
	})
	if changed != command {
		note = "[" + testbed + " was taken as " + workspace + ", where commands start.]"
	}
	return changed, note
}

// quote returns a path as one word of a shell command. Unlike shell.Quote it
// always adds quotes, which the test command in a prompt has.
func quote(path string) string { return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'" }

// script returns the command that runs text in a shell.
func (r *Repo) script(text string, output *clip.Buffer) sandbox.Command {
	shell := r.programs.Shell
	command := sandbox.Command{Args: []string{shell, "-c", text}, Stdout: output, Merge: true, Render: true, Timeout: r.options.TestTimeout}
	if len(text) > 100_000 { // Linux refuses an argument of 128 KiB
		const viaFile = `cat >"$1.$$" && exec "$0" "$1.$$" </dev/null`
		command.Args = []string{shell, "-c", viaFile, shell, path.Join(r.state, "script")}
		command.Stdin = strings.NewReader(text)
	}
	return command
}

package repo

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo/internal/mirror"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

func (r *Repo) commandTool(does string) agent.Tool {
	return agent.NewTool("run_command", does+" Returns its output and exit code. timeout is in seconds.", r.runCommand)
}

type commandArgs struct {
	Command string  `json:"command"`
	Dir     string  `json:"workdir,omitempty"`
	Timeout float64 `json:"timeout,omitempty"`
}

func (r *Repo) runCommand(ctx context.Context, in commandArgs) (report agent.Report, err error) {
	if strings.TrimSpace(in.Command) == "" || strings.ContainsRune(in.Command, 0) {
		return report, errors.New("the command is empty or holds a NUL character")
	}
	text, assumed := withoutTestbed(in.Command, r.info.Workspace)
	output := clip.Ends(maxWhole - maxOutput)
	command := r.script(text, output)
	if in.Dir != "" {
		command.Dir, err = call[string](ctx, r, "listing.existing_directory", params{"directory": in.Dir})
		if err != nil {
			return report, err
		}
	}
	return r.observe(ctx, command, output, in.Timeout, assumed)
}

type pythonArgs struct {
	Code    string  `json:"code"`
	Timeout float64 `json:"timeout,omitempty"`
}

// runPython runs the code from a file, so that a traceback has its lines. It writes no
// bytecode, which Python would trust after a change of equal size within a second.
func (r *Repo) runPython(ctx context.Context, in pythonArgs) (agent.Report, error) {
	if strings.TrimSpace(in.Code) == "" {
		return agent.Report{}, errors.New("the code is empty")
	}
	const script = `mkdir "$1" && cat >"$1/snippet.py" || exit
		export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$2"
		exec "$(command -v python || command -v python3 || echo "$3")" -uB "$1/snippet.py" </dev/null`
	output := clip.Ends(maxWhole - maxOutput)
	command := r.script(script, output)
	command.Args = append(command.Args, "run_python", path.Join(r.state, rand.Text()[:6]), path.Join(r.info.Workspace, r.subdir), r.info.Python)
	command.Stdin = strings.NewReader(in.Code)
	return r.observe(ctx, command, output, in.Timeout, "")
}

// observe runs a command that writes to output, for at most so many seconds if they are
// not 0, and words how it went.
func (r *Repo) observe(ctx context.Context, command sandbox.Command, output *clip.Buffer, seconds float64, assumed string) (agent.Report, error) {
	if seconds < 0 {
		return agent.Report{}, errors.New("the timeout is negative")
	}
	longest := cmp.Or(command.Timeout, r.info.Limits.Time)
	if seconds > 0 && seconds < longest.Seconds() {
		command.Timeout = max(time.Duration(seconds*float64(time.Second)), time.Millisecond)
	}
	result, err := r.run(ctx, command)
	if err != nil {
		return agent.Report{}, err
	}
	end := joinLines(assumed, clip.Middle(ending(result), 1000), joinLines(result.Notes...))
	if result.Status == sandbox.TimedOut && seconds > longest.Seconds() {
		end += fmt.Sprintf("\n[No timeout can be over %g seconds.]", longest.Seconds())
	}
	const advice = "[The output is cut: filter it with grep, head or tail.]"
	printed := strings.ToValidUTF8(output.String(), "\uFFFD")
	report := agent.Report{Text: joinLines(printed, end), Failed: result.Status != sandbox.OK}
	if len(printed) > maxOutput {
		report.Text, report.Whole = joinLines(clip.Middle(printed, maxOutput), advice, end), report.Text
	}
	// Each byte that is not text may have grown to three.
	if output.Cut() || len(report.Whole) > maxWhole {
		report.Whole = joinLines(clip.Middle(printed, maxWhole-maxOutput), advice, end)
	}
	return report, nil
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

package repo

import (
	"context"
	"errors"
	"path"
	"regexp"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

type commandArgs struct {
	Command string `json:"command"`
	Dir     string `json:"workdir,omitempty"`
}

func (r *Repo) runCommand(ctx context.Context, in commandArgs) (report agent.Report, err error) {
	if strings.TrimSpace(in.Command) == "" || strings.ContainsRune(in.Command, 0) {
		return report, errors.New("the command is empty or holds a NUL character")
	}
	text, assumed := r.withoutTestbed(in.Command)
	command := r.script(text)
	if in.Dir != "" {
		if command.Dir, err = call[string](ctx, r, "directory", listArgs{Directory: in.Dir}); err != nil {
			return report, err
		}
	}
	output := &ends{half: maxOutput / 2}
	command.Stdout = output
	result, err := r.run(ctx, command)
	if err != nil {
		return report, err
	}
	var advice string
	if output.total > maxOutput {
		advice = "[The output is cut: filter it with grep, head or tail.]"
	}
	report.Text = strings.ToValidUTF8(joinLines(output.String(), advice, assumed, clip.Middle(ending(result), 1000)), "\uFFFD")
	report.Failed = result.Status != sandbox.OK
	return report, nil
}

// shellToken matches what decides whether /testbed is a path in a command: text
// that is printed or quoted, a here-document with all that follows it, or a word's start.
var shellToken = regexp.MustCompile(`\\.|\b(?:echo|printf) (?:'[^']*'|"[^"]*"|[^;&|>\n])*|'[^']*'|"(?:\\.|[^"\\])*"|<<(?s:.*)|` +
	`(?:^|[\s=:;&|(<>])/testbed[\w.-]*`)

// quotedPath matches a path under /testbed that stands in quotes by itself.
var quotedPath = regexp.MustCompile(`^(["'])/testbed(/\S*|["'])$`)

// withoutTestbed puts the workspace in the place of /testbed, where models have
// learnt to look for a repository. Text that a command prints or writes stays.
func (r *Repo) withoutTestbed(command string) (changed, note string) {
	const testbed = "/testbed"
	workspace := r.box.Info().Workspace
	if workspace == testbed || strings.HasPrefix(workspace, testbed+"/") {
		return command, ""
	}
	quoted := "'" + strings.ReplaceAll(workspace, "'", `'\''`) + "'"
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

// script returns the command that runs text in a shell.
func (r *Repo) script(text string) sandbox.Command {
	command := sandbox.Command{Args: []string{r.shell, "-c", text}, Merge: true, Render: true, Timeout: r.options.TestTimeout}
	if len(text) > 100_000 { // Linux refuses an argument of 128 KiB
		const viaFile = `cat >"$1.$$" && exec "$0" "$1.$$" </dev/null`
		command.Args = []string{r.shell, "-c", viaFile, r.shell, path.Join(r.state, "script")}
		command.Stdin = strings.NewReader(text)
	}
	return command
}

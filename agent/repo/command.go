package repo

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

type commandArgs struct {
	Command string `json:"command"`
	Dir     string `json:"workdir,omitempty"`
}

func (r *Repo) runCommand(ctx context.Context, in commandArgs) (string, error) {
	if strings.TrimSpace(in.Command) == "" || strings.ContainsRune(in.Command, 0) {
		return "", errors.New("the command is empty or holds a NUL character")
	}
	command := r.script(in.Command)
	if in.Dir != "" {
		var err error
		if command.Dir, err = call[string](ctx, r, "directory", listArgs{Directory: in.Dir}); err != nil {
			return "", err
		}
	}
	output := &ends{half: maxOutput / 2}
	command.Stdout = output
	result, err := r.run(ctx, command)
	if err != nil {
		return "", err
	}
	var advice string
	if output.total > maxOutput {
		advice = "[The output is cut: filter it with grep, head or tail.]"
	}
	return clip.Middle(joinLines(output.String(), advice, ending(result)), maxOutput+1000), nil
}

// script returns the command that runs text in a shell.
func (r *Repo) script(text string) sandbox.Command {
	command := sandbox.Command{Args: []string{r.shell, "-c", text}, Merge: true, Timeout: r.options.TestTimeout}
	if len(text) > 100_000 { // Linux refuses an argument of 128 KiB
		const viaFile = `cat >"$1.$$" && exec "$0" "$1.$$" </dev/null`
		command.Args = []string{r.shell, "-c", viaFile, r.shell, path.Join(r.state, "script")}
		command.Stdin = strings.NewReader(text)
	}
	return command
}

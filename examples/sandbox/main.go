// Sandbox runs Python in a sandbox, with no model: as a REPL on a terminal, and
// otherwise as one program read from standard input.
//
//	echo 'print(6 * 7)' | go run ./examples/sandbox
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/examples/internal/mcpflags"
	"github.com/agentsmith/agentsmith/internal/textfile"
	"github.com/agentsmith/agentsmith/sandbox"
)

const usage = `sandbox [config.json] [flags]

Runs Python in a sandbox: a REPL on a terminal, or piped input as one program.
Without a configuration only a few standard modules may be imported; to allow
all, give a file that holds {"authorized_imports": ["*"]}.
The tools of MCP servers are functions: dir() lists them and help() describes one.`

const maxProgram = 4 << 20

func main() { cli.Main("sandbox", run) }

func run(ctx context.Context, args []string) error {
	var where cli.SandboxFlags
	var servers mcpflags.Flags
	fs := cli.NewFlags(usage)
	where.Register(fs)
	servers.Register(fs)
	interactive := fs.BoolP("interactive", "i", term.IsTerminal(int(os.Stdin.Fd())), "be a REPL even if the input is no terminal")
	if err := cli.Parse(fs, args, 1); err != nil {
		return err
	}
	config, err := readConfig(fs)
	if err != nil {
		return err
	}
	tools, clients, err := servers.Connect(ctx, "")
	if err != nil {
		return err
	}
	defer clients.Close()
	executor, err := where.Open(ctx)
	if err != nil {
		return err
	}
	defer executor.Close()
	box, err := executor.Opener.Open(ctx, merge(config, executor.Config))
	if err != nil {
		return err
	}
	defer box.Close()

	s := session{box: box, funcs: asFuncs(tools)}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	if *interactive {
		return s.repl(ctx)
	}
	return s.program(ctx)
}

// readConfig reads the file that the arguments name, and lets it stand in for
// the flags that choose an executor.
func readConfig(fs *pflag.FlagSet) (sandbox.Config, error) {
	if fs.NArg() == 0 {
		return sandbox.ParseConfig([]byte("{}"))
	}
	c, err := sandbox.LoadConfig(fs.Arg(0))
	for name, value := range map[string]string{"image": c.Image, "python": c.Python} {
		if value != "" && !fs.Changed(name) {
			err = errors.Join(err, fs.Set(name, value))
		}
	}
	return c, err
}

func merge(file, flags sandbox.Config) sandbox.Config {
	file.Image, file.Python = cmp.Or(flags.Image, file.Image), cmp.Or(flags.Python, file.Python)
	file.Env, file.Read = append(file.Env, flags.Env...), append(file.Read, flags.Read...)
	file.Network = file.Network || flags.Network
	return file
}

// A session is a sandbox and the host functions that its code can call.
type session struct {
	box   sandbox.Sandbox
	funcs []sandbox.Func
}

func (s session) prepare(ctx context.Context) error {
	// Code written for the usual configuration expects this directory. It can be
	// made wherever /tmp is the sandbox's own.
	if _, err := s.box.Run(ctx, sandbox.Command{Args: []string{"mkdir", "-p", "/tmp/agent"}}); err != nil {
		return err
	}
	_, err := s.box.Exec(ctx, sandbox.Code{Source: "def final_answer(answer): print(answer)"})
	return err
}

// exec runs source and shows its output.
func (s session) exec(ctx context.Context, source string) (sandbox.Result, error) {
	result, err := s.box.Exec(ctx, sandbox.Code{Source: source, Funcs: s.funcs})
	show(os.Stdout, result.Output)
	for _, note := range result.Notes {
		show(os.Stderr, "Note: "+note+"\n")
	}
	if result.Error != "" {
		show(os.Stderr, result.Error+"\n")
	}
	return result, err
}

// show keeps untrusted text from driving a terminal.
func show(to *os.File, text string) {
	if term.IsTerminal(int(to.Fd())) {
		text = cli.Plain(text)
	}
	fmt.Fprint(to, text)
}

func (s session) program(ctx context.Context) error {
	source, err := untilDone(ctx, func() ([]byte, error) { return textfile.ReadText(os.Stdin, "the program", maxProgram) })
	if err != nil {
		return err
	}
	result, err := s.exec(ctx, string(source))
	if err == nil && result.Status != sandbox.OK {
		err = errors.New("the program ended: " + strings.ReplaceAll(string(result.Status), "_", " "))
	}
	return err
}

// untilDone waits for read, which cannot be interrupted, or for ctx.
func untilDone[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var data, none T
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

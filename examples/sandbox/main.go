// Sandbox runs Python in a sandbox, with no model: as a REPL on a terminal, and
// otherwise as one program read from standard input.
//
//	echo 'print(6 * 7)' | go run ./examples/sandbox
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/examples/internal/mcpflags"
	"github.com/agentsmith/agentsmith/internal/show"
	"github.com/agentsmith/agentsmith/internal/textfile"
	"github.com/agentsmith/agentsmith/internal/wait"
	"github.com/agentsmith/agentsmith/sandbox"
)

const usage = `sandbox [config.json] [flags]

Runs Python in a sandbox: a REPL on a terminal, or piped input as one program.
Without a configuration only a few standard modules may be imported; to allow
all, give a file that holds {"authorized_imports": ["*"]}.
The tools of MCP servers are functions: dir() lists them and help() describes one.
Plots and images that the code shows are saved in a new temporary folder.`

const maxProgram = 4 << 20

func main() { cli.Main("sandbox", usage, run) }

func run(ctx context.Context, p *cli.Program) error {
	where := p.SandboxFlags()
	servers := mcpflags.Add(p)
	interactive := p.BoolP("interactive", "i", show.IsTerminal(os.Stdin), "be a REPL even if the input is no terminal")
	p.Parse(1)
	file, err := sandbox.ParseConfig([]byte("{}")) // which, unlike the zero Config, has an allowlist
	if p.NArg() > 0 {
		file, err = sandbox.LoadConfig(p.Arg(0))
	}
	p.Fail(err)
	// The file's image has a say in the choice of executor, so the flags' check must see
	// it. The rest comes after that check, which would copy variables for the file too.
	where.Config.Image = cmp.Or(where.Config.Image, file.Image)
	tools := servers.Connect(ctx, "")
	where.Config = merge(file, where.Config)
	box, err := p.Open(ctx, where)
	if err != nil {
		return err
	}
	// Code written for the usual configuration expects this directory. It can be
	// made wherever /tmp is the sandbox's own.
	if _, err := box.Run(ctx, sandbox.Command{Args: []string{"mkdir", "-p", "/tmp/agent"}}); err != nil {
		return err
	}
	if _, err := box.Exec(ctx, sandbox.Code{Source: "def final_answer(answer): print(answer)"}); err != nil {
		return err
	}
	s := session{box: box, funcs: asFuncs(tools), album: new(album), clipped: file.Limits.Output > 0}
	if *interactive {
		return s.repl(ctx)
	}
	return s.program(ctx)
}

// merge adds the configuration of the flags to that of a file.
func merge(file, flags sandbox.Config) sandbox.Config {
	file.Image, file.Python = flags.Image, cmp.Or(flags.Python, file.Python)
	file.Env, file.Read = append(file.Env, flags.Env...), append(file.Read, flags.Read...)
	file.Packages = append(file.Packages, flags.Packages...)
	file.Network = file.Network || flags.Network
	file.AllowHosts = append(file.AllowHosts, flags.AllowHosts...)
	return file
}

// asFuncs makes tools callable from Python.
func asFuncs(tools []agent.Tool) (funcs []sandbox.Func) {
	for _, tool := range tools {
		spec := tool.Spec()
		call := func(ctx context.Context, args json.RawMessage) (json.RawMessage, error) {
			result, err := tool.Call(ctx, agent.ToolCall{Name: spec.Name, Args: args})
			if err != nil {
				return nil, err
			}
			for _, image := range result.Images {
				cli.Logf("Note: the image %s is left out, since there is no model to show it to.", image.Name)
			}
			return result.Value.MarshalJSON()
		}
		funcs = append(funcs, sandbox.Func{Name: spec.Name, Doc: spec.Description, Params: spec.Params, Call: call, Parallel: spec.Parallel})
	}
	return funcs
}

// A session is a sandbox and the host functions that its code can call.
type session struct {
	box   sandbox.Sandbox
	funcs []sandbox.Func
	album *album
	// clipped says that the user has set a limit on output, whose tail is known only at the end.
	clipped bool
}

// stdout is the standard output, with nothing let through that could drive a terminal.
type stdout struct{}

func (stdout) Write(p []byte) (int, error) { return len(p), show.Write(os.Stdout, string(p)) }

// exec runs source and shows its output as it comes. If nobody reads that any more, the
// program's context ends.
func (s session) exec(ctx context.Context, source string) (sandbox.Result, error) {
	code := sandbox.Code{Source: source, Funcs: s.funcs}
	if !s.clipped {
		code.Output = stdout{}
	}
	result, err := s.box.Exec(ctx, code)
	if s.clipped {
		_ = show.Write(os.Stdout, result.Output)
	}
	for _, image := range result.Images {
		if err := s.album.save(image); err != nil {
			cli.Logf("An image could not be saved: %v", err)
		}
	}
	for _, note := range result.Notes {
		_ = show.Write(os.Stderr, "Note: "+note+"\n")
	}
	if result.Error != "" {
		_ = show.Write(os.Stderr, result.Error+"\n")
	}
	return result, err
}

// program runs all of standard input as one step.
func (s session) program(ctx context.Context) error {
	source, err := wait.Call(ctx, func() ([]byte, error) { return textfile.ReadText(os.Stdin, "the program", maxProgram) })
	if err != nil {
		return err
	}
	result, err := s.exec(ctx, string(source))
	if err == nil && result.Status != sandbox.OK {
		err = errors.New("the program ended: " + strings.ReplaceAll(string(result.Status), "_", " "))
	}
	return err
}

package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/examples/internal/mcpflags"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

const usage = `Have a model resolve an issue in a git repository, and print the patch.

  fix --model PROVIDER:MODEL --repo DIR --issue FILE [--test CMD] [--output FILE] [--branch NAME]
  fix --model PROVIDER:MODEL --test 'go test ./...' 'Parse panics on an empty line'
  gh issue view 12 | fix --model PROVIDER:MODEL --test pytest | git apply

The work is done on a sandboxed copy, which leaves out .env, key files and what git ignores, but for dependencies
and builds. Your files are never changed.
Unless flags say otherwise, the model may take 150 steps, 8,000,000 input tokens, 150,000 output tokens, 3,600 seconds
and, if its prices are known, $3.`

const maxIssue = 1 << 20

type flags struct {
	dir, issue, output, branch string
	text                       string // the issue, if it is an argument
	noLocate                   bool
	copy                       repo.CopyOptions
	agent                      cli.AgentFlags
	executors                  cli.SandboxFlags
	servers                    mcpflags.Flags
}

func (f *flags) parse(args []string) error {
	fs := cli.NewFlags(usage)
	fs.StringVar(&f.dir, "repo", ".", "the repository, or the `DIR` in it where the tests run")
	fs.StringVar(&f.issue, "issue", "", "`FILE` with the issue, or - for standard input; or give its text as an argument")
	fs.StringVar(&f.copy.Test, "test", "", "shell `COMMAND` that must succeed before a patch is accepted")
	seconds := fs.Int("test-timeout", 600, "at most so many `SECONDS` for the tests or another command")
	fs.StringVar(&f.output, "output", "", "`FILE` for the patch, in place of standard output")
	fs.StringVar(&f.branch, "branch", "", "commit an accepted patch to a new branch of this `NAME`")
	fs.StringArrayVar(&f.copy.Include, "include", nil, "copy the files that match `GLOB`, although git ignores them or they look secret")
	fs.StringArrayVar(&f.copy.Exclude, "exclude", nil, "leave the files that match `GLOB` out of the copy")
	fs.BoolVar(&f.noLocate, "no-locate", false, "give the model no list of suspects, and not the tools locate, callers and callees")
	f.agent.Register(fs)
	f.executors.Register(fs)
	f.servers.Register(fs)
	if err := cli.Parse(fs, args, 1); err != nil {
		return err
	}
	f.text, f.copy.TestTimeout = fs.Arg(0), time.Duration(min(*seconds, 1e9))*time.Second
	f.copy.PlainImage = !fs.Changed("image")
	switch {
	case f.issue != "" && fs.NArg() > 0:
		return cli.Usagef("give --issue or the issue's text, not both")
	case *seconds <= 0:
		return cli.Usagef("--test-timeout must be more than 0")
	case fs.Changed("test") && strings.TrimSpace(f.copy.Test) == "":
		return cli.Usagef("--test is empty")
	case fs.Changed("branch") && f.branch == "":
		return cli.Usagef("--branch is empty")
	}
	return nil
}

// issueText reads the issue from wherever it was given.
func (f *flags) issueText(ctx context.Context) (string, error) {
	var text string
	var err error
	switch {
	case f.text == "-" || f.issue == "-" || f.text+f.issue == "" && !term.IsTerminal(int(os.Stdin.Fd())):
		text, err = textfile.ReadDocument(ctx, "-", os.Stdin, maxIssue)
	case f.text != "" && !isFile(f.text):
		text = f.text
	case isSentence(f.issue):
		text = f.issue
	case f.text+f.issue != "":
		text, err = textfile.ReadDocument(ctx, f.text+f.issue, os.Stdin, maxIssue)
	}
	if err == nil && strings.TrimSpace(text) == "" {
		err = cli.Usagef("the issue is empty: give --issue FILE, its text as an argument, or pipe it in")
	}
	return text, err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// isSentence tells the text of an issue from the name of a file that is missing.
func isSentence(s string) bool {
	return strings.ContainsAny(s, " \n") && !isFile(s) && !slices.Contains([]string{".md", ".txt"}, filepath.Ext(s))
}

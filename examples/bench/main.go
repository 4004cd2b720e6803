// Bench runs models against scaffolds on suites of tasks, and reports what they
// resolve and what that costs.
package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

// A command is one subcommand.
type command struct {
	name, help, usage string
	run               func(context.Context, *cli.Program) error
}

var commands = []command{
	{"run", "run models and scaffolds on a suite, or resume that", runUsage, run},
	{"compare", "say whether runs really differ, and what they cost", compareUsage, compare},
	{"report", "write stored results as one web page, or as Markdown", reportUsage, writeReport},
	{"export", "write stored results as JSON Lines, CSV, predictions or chats", exportUsage, export},
	{"grade", "score predictions or test logs", gradeUsage, grade},
	{"replay", "run stored replies again and show what differs", replayUsage, replay},
	{"mine", "turn a repository's history into tasks", mineUsage, mineTasks},
	{"doctor", "try the models, the executors and the database", doctorUsage, diagnose},
	{"worker", "work on experiments that run on many machines", workerUsage, work},
}

func main() { cli.Main("bench", "", dispatch) }

func dispatch(ctx context.Context, p *cli.Program) error {
	args, overview := p.CommandLine, ""
	for _, c := range commands {
		overview += fmt.Sprintf("  bench %-8s %s\n", c.name, c.help)
	}
	for i, arg := range args {
		for _, c := range commands {
			if c.name == arg && (i == 0 || strings.HasPrefix(args[0], "-")) { // flags may stand before the command
				return c.run(ctx, p.Sub(c.usage, slices.Concat(args[:i], args[i+1:])))
			}
		}
	}
	switch {
	case len(args) == 0:
		return cli.Usagef("name a command\n\n%s", overview)
	case args[0] != "help" && args[0] != "--help" && args[0] != "-h":
		return cli.Usagef("there is no command %q\n\n%s", args[0], overview)
	}
	fmt.Printf("Run models against scaffolds on suites of tasks, and compare them.\n\n%s\nEach command has its own --help.\n", overview)
	return nil
}

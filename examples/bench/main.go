// Bench runs models against scaffolds on suites of tasks, and reports what they
// resolve and what that costs.
package main

import (
	"context"
	"fmt"

	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

// A command is one subcommand. It parses its own flags.
type command struct {
	name, help string
	run        func(ctx context.Context, args []string) error
}

var commands = []command{
	{"run", "run models and scaffolds on a suite, or resume that", run},
	{"compare", "say whether runs really differ, and what they cost", compare},
	{"report", "write stored results as one web page, or as Markdown", writeReport},
	{"export", "write stored results as JSON Lines, CSV, predictions or chats", export},
	{"grade", "score predictions or test logs", grade},
	{"replay", "run stored replies again and show what differs", replay},
	{"doctor", "try the models, the executors and the database", doctor},
	{"worker", "work on experiments that run on many machines", work},
}

func main() { cli.Main("bench", dispatch) }

func dispatch(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return cli.Usagef("name a command\n\n%s", overview())
	}
	// Flags may stand before the command.
	for i, arg := range args {
		for _, c := range commands {
			if c.name == arg && (i == 0 || args[0] != "" && args[0][0] == '-') {
				return c.run(ctx, append(args[:i:i], args[i+1:]...))
			}
		}
	}
	if args[0] == "help" || args[0] == "--help" || args[0] == "-h" {
		fmt.Printf("Run models against scaffolds on suites of tasks, and compare them.\n\n%s\nEach command has its own --help.\n", overview())
		return nil
	}
	return cli.Usagef("there is no command %q\n\n%s", args[0], overview())
}

func overview() (text string) {
	for _, c := range commands {
		text += fmt.Sprintf("  bench %-8s %s\n", c.name, c.help)
	}
	return text
}

package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

// placeFlags choose where tasks run: in their images or in checkouts.
type placeFlags struct {
	fs         *pflag.FlagSet
	executors  cli.SandboxFlags
	options    swebench.Options
	keepImages bool
	seconds    int
}

func (f *placeFlags) register(fs *pflag.FlagSet) {
	f.fs = fs
	fs.StringVar(&f.options.Repos, "repos", "", "use no images, but checkouts from the git clones in `DIR`, named owner__name")
	fs.StringVar(&f.options.Setup, "setup", "", "shell `COMMAND` to run first in each sandbox, such as a build")
	fs.BoolVar(&f.keepImages, "keep-images", false, "keep the images that --tasks pulls; by default each goes when its task ends")
	fs.BoolVar(&f.options.GraderNetwork, "grader-network", false, "let the grader use the network, but not the agent")
	fs.IntVar(&f.seconds, "test-timeout", 1800, "at most so many `SECONDS` for the hidden tests")
	f.executors.Register(fs)
	fs.Lookup("image").Usage = "`IMAGE` in place of each task's own, in which {id}, {repo} and {version} are filled in"
}

// load starts the executor, which the caller closes, and reads the tasks.
func (f *placeFlags) load(ctx context.Context, source string) (*swebench.Suite, *cli.Sandboxes, error) {
	if f.seconds <= 0 || f.seconds > 1e9 {
		return nil, nil, cli.Usagef("--test-timeout must be from 1 to a billion")
	}
	// A bad file is worth hearing of before a missing daemon.
	if _, err := swebench.Load(ctx, source, swebench.Options{}); err != nil {
		return nil, nil, err
	}
	boxes, err := f.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	options := f.options
	options.Opener, options.Config, options.TestTimeout = boxes.Opener, boxes.Config, time.Duration(f.seconds)*time.Second
	options.RemoveImages = !f.keepImages && f.fs.Changed("tasks")
	suite, err := swebench.Load(ctx, source, options)
	if err != nil {
		return nil, nil, errors.Join(err, boxes.Close())
	}
	return suite, boxes, nil
}

func (f *placeFlags) open(ctx context.Context) (*cli.Sandboxes, error) {
	switch executor := f.executors.Executor; {
	case f.options.Repos == "" && executor == "rlimit":
		return nil, cli.Usagef("--executor rlimit runs no images: give it --repos and --python")
	case f.options.Repos == "":
		f.executors.TaskImages = true
		return f.executors.Open(ctx)
	case executor != "auto" && executor != "rlimit" || f.fs.Changed("image"):
		return nil, cli.Usagef("--repos uses the rlimit executor and no image")
	}
	f.executors.Executor, f.executors.ProjectPython = "rlimit", true
	return f.executors.Open(ctx)
}

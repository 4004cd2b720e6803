package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

const doctorUsage = `Try what an experiment needs, and say how to mend what fails.

  bench doctor [--model PROVIDER:MODEL...] [--executor NAME] [--db DB] [--temporal HOST:PORT]

Each model generates a few tokens, each executor runs code, and the database is opened.
With --executor auto, one working executor is enough.`

// modelTime bounds the check of one model, which may have to load first.
const modelTime = 90 * time.Second

var executorAdvice = map[string]string{
	"rlimit":     "It needs Linux with user namespaces or Landlock, and Python 3.8 or later (--python).",
	"containerd": "Start containerd, and run as a user who may use its socket.",
	"docker":     "Install Docker, and check that docker info works for this user.",
}

func doctor(ctx context.Context, args []string) error {
	var (
		models  cli.ModelFlags
		boxes   cli.SandboxFlags
		cluster clusterFlags
		db      string
	)
	fs := cli.NewFlags(doctorUsage)
	dbFlag(fs, &db)
	models.Register(fs)
	boxes.Register(fs)
	cluster.register(fs)
	if err := cli.Parse(fs, args, 0); err != nil {
		return err
	}
	if _, known := executorAdvice[boxes.Executor]; !known && boxes.Executor != "auto" {
		return cli.Usagef("--executor %s: want auto, rlimit, containerd or docker", boxes.Executor)
	}
	if _, err := models.Named(); err != nil && models.Given() {
		return err
	}
	well := checkModels(ctx, &models)
	well = checkExecutors(ctx, boxes) && well
	well = tell("database", checkDB(ctx, db)) && well
	if cluster.address != "" {
		well = tell("temporal", checkTemporal(ctx, cluster)) && well
	}
	if !well {
		return errors.New("something needs mending")
	}
	return nil
}

// tell prints a finding, and reports whether it is a good one.
func tell(part string, f finding) bool {
	text := fmt.Sprintf("ok    %s: %s\n", part, f.detail)
	if f.err != nil {
		text = fmt.Sprintf("FAIL  %s: %v\n%s", part, f.err, indent("      ", f.advice))
	}
	fmt.Print(cli.Plain(text))
	return f.err == nil
}

func checkModels(ctx context.Context, flags *cli.ModelFlags) bool {
	if !flags.Given() {
		fmt.Println("-     model: not tried; name one with --model")
		return true
	}
	models, err := flags.Models()
	if err != nil {
		return tell("model", finding{err: err, advice: "Keys come from the environment or from .env."})
	}
	well := true
	for _, m := range models {
		ctx, cancel := context.WithTimeout(ctx, modelTime)
		well = tell("model "+m.Name, checkModel(ctx, m.Provider)) && well
		cancel()
	}
	return well
}

func checkExecutors(ctx context.Context, flags cli.SandboxFlags) (well bool) {
	names := []string{flags.Executor}
	if flags.Executor == "auto" {
		names = []string{"rlimit", "containerd", "docker"}
	}
	for _, flags.Executor = range names {
		boxes, err := flags.Open(ctx)
		found := finding{err: err, advice: executorAdvice[flags.Executor]}
		if err == nil {
			found = checkExecutor(ctx, boxes.Opener, boxes.Config)
			boxes.Close()
		}
		if well && found.err != nil {
			fmt.Print(cli.Plain(fmt.Sprintf("-     executor %s: not available: %v\n%s", flags.Executor, found.err, indent("      ", found.advice))))
		} else {
			well = tell("executor "+flags.Executor, found) || well
		}
	}
	return well
}

// checkDB leaves no new file behind.
func checkDB(ctx context.Context, path string) finding {
	detail, advice := "opened", "Check the file's permissions, or name another with --db."
	if strings.Contains(path, "://") {
		advice = "Check that PostgreSQL is running, and the URL's user, password and database."
	} else if missingDB(path) {
		dir := filepath.Dir(path)
		for missingDB(dir) && dir != filepath.Dir(dir) { // bench run makes the directories too
			dir = filepath.Dir(dir)
		}
		scratch, err := os.MkdirTemp(dir, ".doctor")
		if err != nil {
			return finding{err: err, advice: "Name a file in a directory that you can write to with --db."}
		}
		defer os.RemoveAll(scratch)
		detail, path = path+" does not exist yet, and can be made", filepath.Join(scratch, "trial.db")
	}
	db, err := store.Open(ctx, path)
	if err != nil {
		return finding{err: err, advice: advice}
	}
	defer db.Close()
	_, err = db.Load(ctx, bench.Job{})
	return finding{detail: detail, err: err, advice: advice}
}

func checkTemporal(ctx context.Context, flags clusterFlags) finding {
	cluster, err := flags.dial(ctx, nil)
	if err != nil {
		return finding{err: err, advice: "Start a server, as with temporal server start-dev, and check the address."}
	}
	defer cluster.Client.Close()
	queue, err := cluster.Client.DescribeTaskQueue(ctx, flags.queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	return finding{detail: fmt.Sprintf("%d workers have lately asked for tasks", len(queue.GetPollers())), err: err, advice: "Check --namespace."}
}

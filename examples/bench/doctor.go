package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"go.temporal.io/api/enums/v1"

	"github.com/agentsmith/agentsmith/agent/console"
	"github.com/agentsmith/agentsmith/bench/doctor"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

const doctorUsage = `Try what an experiment needs, and say how to mend what fails.

  bench doctor [--model PROVIDER:MODEL...] [--executor NAME] [--db DB] [--temporal HOST:PORT]

Each model generates a few tokens, each executor runs code, and the database is opened.
With --executor auto, one working executor is enough.`

// diagnose tries every part, so that one run shows all that is wrong.
func diagnose(ctx context.Context, p *cli.Program) error {
	db := dbFlag(p)
	models := p.ModelFlags()
	where := p.SandboxFlags()
	remote := addClusterFlags(p)
	p.Parse(0)
	if err := p.Check(); err != nil {
		return err
	}
	var failure error
	tell := func(part string, f doctor.Finding) {
		if f.Err == nil {
			console.Line(os.Stdout, "ok    %s: %s", part, f.Detail)
			return
		}
		console.Line(os.Stdout, "FAIL  %s: %v\n      %s", part, f.Err, f.Advice)
		failure = errors.New("something needs mending")
	}

	if !models.Given() {
		fmt.Println("-     model: not tried; name one with --model")
	} else if _, err := models.Models(false); err != nil { // the flags are at fault, and not the keys
		return err
	} else {
		all, err := models.Models(true)
		if err != nil {
			tell("model", doctor.Finding{Err: err, Advice: "Keys come from the environment or from .env."})
		}
		for _, m := range all {
			tell("model "+m.Name, doctor.Model(ctx, m.Provider))
		}
	}

	beforeExecutors, oneWorks := failure, false
	for _, name := range where.Choices() {
		where.Name = name
		f := doctor.Executor(ctx, *where)
		if oneWorks && f.Err != nil {
			console.Line(os.Stdout, "-     executor %s: not available: %v\n      %s", name, f.Err, f.Advice)
			continue
		}
		tell("executor "+name, f)
		if f.Err == nil { // which makes up for those that failed
			failure, oneWorks = beforeExecutors, true
		}
	}

	tell("database", doctor.Database(ctx, *db))
	if remote.given() {
		tell("temporal", checkTemporal(ctx, remote))
	}
	return failure
}

func checkTemporal(ctx context.Context, remote *clusterFlags) doctor.Finding {
	cluster, err := remote.dial(ctx, nil)
	if err != nil {
		return doctor.Finding{Err: err, Advice: "Start a server, as with temporal server start-dev, and check the address."}
	}
	defer cluster.Client.Close()
	queue, err := cluster.Client.DescribeTaskQueue(ctx, remote.queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	return doctor.Finding{Detail: fmt.Sprintf("%d workers have lately asked for tasks", len(queue.GetPollers())), Err: err, Advice: "Check --namespace."}
}

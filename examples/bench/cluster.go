package main

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/bench/temporal"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

// clusterFlags say where Temporal is.
type clusterFlags struct {
	program                   *cli.Program
	address, namespace, queue string
	tls                       bool
}

func addClusterFlags(p *cli.Program) *clusterFlags {
	f := &clusterFlags{program: p}
	p.StringVar(&f.address, "temporal", "", "`HOST:PORT` of the Temporal server")
	p.StringVar(&f.namespace, "namespace", "default", "Temporal's `NAMESPACE`")
	p.StringVar(&f.queue, "queue", "agentsmith", "Temporal's task `QUEUE`")
	p.BoolVar(&f.tls, "temporal-tls", false, "reach Temporal over TLS, as TEMPORAL_API_KEY implies")
	return f
}

func (f *clusterFlags) given() bool { return f.address != "" }

// dial connects to Temporal. The caller closes the cluster's client.
func (f *clusterFlags) dial(ctx context.Context, db *store.DB) (temporal.Cluster, error) {
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	options := client.Options{HostPort: f.address, Namespace: f.namespace, Logger: log.NewStructuredLogger(logger)}
	key := os.Getenv("TEMPORAL_API_KEY")
	if key != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(key)
	}
	if f.tls || key != "" {
		options.ConnectionOptions.TLS = new(tls.Config)
	}
	c, err := client.DialContext(ctx, options)
	if err != nil {
		err = fmt.Errorf("Temporal at %s: %w", f.address, err) //nolint:staticcheck // a name
	}
	return temporal.Cluster{Client: c, Store: db, Queue: f.queue}, err
}

// run hands e to the cluster and waits for it, or else cancels it.
func (f *clusterFlags) run(ctx context.Context, db *store.DB, e bench.Experiment, o temporal.Options, models *cli.ModelFlags, cancel bool) (_ bench.Summary, err error) {
	o.Hints, err = hints(f.program, models)
	if err != nil {
		return bench.Summary{}, err
	}
	cluster, err := f.dial(ctx, db)
	if err != nil {
		return bench.Summary{}, err
	}
	defer cluster.Client.Close()
	if cancel {
		return bench.Summary{}, cluster.Cancel(ctx, e)
	}
	if !f.program.Changed("workers") {
		e.Workers = 0 // as many as the workers have room for
	}
	cli.Logf("The tasks go to each bench worker on the queue %s. Ctrl-C leaves them running.", f.queue)
	return cluster.Run(ctx, e, o)
}

// hinted are the flags of bench run that a worker takes over, unless it has
// its own. None widens a sandbox.
var hinted = []string{"tasks", "split", "gold", "judge", "setup", "executor", "image", "python", "model", "model-name", "fallback", "provider-url"}

// hints returns the values of the hinted flags, a line each, and the prices.
func hints(p *cli.Program, models *cli.ModelFlags) (map[string]string, error) {
	hints := map[string]string{}
	for _, name := range hinted {
		value := p.Lookup(name).Value.String()
		if list, ok := p.Lookup(name).Value.(pflag.SliceValue); ok {
			value = strings.Join(list.GetSlice(), "\n")
		}
		if u, err := url.Parse(value); !p.Changed(name) || strings.Contains(value, "://") && (err != nil || u.User != nil || u.RawQuery != "") {
			continue // such a URL may hold a secret, so each worker needs the flag
		}
		if _, err := os.Stat(value); err == nil && (name == "tasks" || name == "gold") {
			value, _ = filepath.Abs(value) // a worker has another working directory
		}
		hints[name] = value
	}
	prices, err := models.Prices()
	if err != nil || prices == nil {
		return hints, err
	}
	data, err := json.Marshal(prices)
	hints["prices"] = string(data)
	return hints, err
}

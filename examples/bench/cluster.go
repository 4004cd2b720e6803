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
	address, namespace, queue string
	tls                       bool
}

func (f *clusterFlags) register(fs *pflag.FlagSet) {
	fs.StringVar(&f.address, "temporal", "", "`HOST:PORT` of the Temporal server")
	fs.StringVar(&f.namespace, "namespace", "default", "Temporal's `NAMESPACE`")
	fs.StringVar(&f.queue, "queue", "agentsmith", "Temporal's task `QUEUE`")
	fs.BoolVar(&f.tls, "temporal-tls", false, "reach Temporal over TLS, as TEMPORAL_API_KEY implies")
}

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

func (f *runFlags) runOnCluster(ctx context.Context, db *store.DB, progress *cli.Progress) (bench.Summary, error) {
	defer progress.Close()
	hints, err := f.hints()
	if err != nil {
		return bench.Summary{}, err
	}
	cluster, err := f.cluster.dial(ctx, db)
	if err != nil {
		return bench.Summary{}, err
	}
	defer cluster.Client.Close()
	e := f.experiment
	if f.cancel {
		return bench.Summary{}, cluster.Cancel(ctx, e)
	}
	if !f.fs.Changed("workers") {
		e.Workers = 0
	}
	progress.Close()
	fmt.Fprintf(os.Stderr, "The tasks go to each bench worker on the queue %s. Ctrl-C leaves them running.\n", f.cluster.queue)
	return cluster.Run(ctx, e, temporal.Options{Hints: hints, Heartbeat: f.heartbeat, OnProgress: progress.Totals})
}

// hinted are the flags of bench run that a worker takes over, unless it has
// its own. None widens a sandbox.
var hinted = []string{"tasks", "split", "gold", "setup", "executor", "image", "python", "model", "model-name", "fallback", "provider-url"}

// hints returns the values of the hinted flags, a line each, and the prices.
func (f *runFlags) hints() (map[string]string, error) {
	hints := map[string]string{}
	for _, name := range hinted {
		if !f.fs.Changed(name) {
			continue
		}
		flag := f.fs.Lookup(name)
		value := flag.Value.String()
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			value = strings.Join(list.GetSlice(), "\n")
		}
		if u, err := url.Parse(value); strings.Contains(value, "://") && (err != nil || u.User != nil || u.RawQuery != "") {
			continue // it may hold a secret, so each worker needs the flag
		}
		if _, err := os.Stat(value); err == nil && (name == "tasks" || name == "gold") {
			value, _ = filepath.Abs(value)
		}
		hints[name] = value
	}
	prices, err := f.agent.Prices()
	if err != nil || prices == nil {
		return hints, err
	}
	data, err := json.Marshal(prices)
	hints["prices"] = string(data)
	return hints, err
}

package swebench

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench/swebench/internal/testlog"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/sandbox"
)

var (
	//go:embed scripts/survey.sh
	surveyScript string
	//go:embed scripts/parse_log.py
	parseLogSource string
)

// readLive reads the fields that only SWE-bench-Live has.
func (t *instance) readLive(r *records.Record) {
	commands := func(field string) []string { return slices.DeleteFunc(r.Strings(field), blank) }
	r.Require("base_commit", "test_patch", "FAIL_TO_PASS", "PASS_TO_PASS")
	if t.Commands = commands("test_cmds"); len(t.Commands) == 0 {
		r.Failf("test_cmds", "is empty")
	}
	t.Rebuild, t.Print = commands("rebuild_cmds"), commands("print_cmds")
	if t.Parser = cmp.Or(t.Parser, r.Scalar("parser")); strings.ContainsAny(t.Parser, "(=\n") {
		t.Parser, t.ParserCode = "", t.Parser
	}
	t.Launch = len(t.Rebuild)+len(t.Print) > 0 || t.ParserCode != ""
}

// settleInLiveImage opens the sandbox anew if the image asks for another
// configuration. Live's images were set up at a prompt: the repository
// may be a folder in /testbed, and ~/.bashrc may be what puts its tools on PATH.
func (w *workspace) settleInLiveImage(ctx context.Context, opener sandbox.Opener, config sandbox.Config) error {
	output, err := w.output(ctx, "", "bash", "-c", surveyScript, "bash", w.task.Commit)
	if err != nil {
		return fmt.Errorf("looking for the repository: %w", err)
	}
	entries := strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
	dir, added := entries[0], entries[1:]
	if dir == config.Mount && len(added) == 0 {
		return nil
	}
	config.Mount, config.CommandEnv = dir, slices.Concat(config.CommandEnv, added)
	if err := w.box.Close(); err != nil {
		return err
	}
	box, err := opener.Open(ctx, config)
	if err == nil {
		w.box = box
	}
	return err
}

// parseWithOwnCode runs the row's parser on log. It is a stranger's code, so it
// runs in the sandbox.
func (w *workspace) parseWithOwnCode(ctx context.Context, log string) (testlog.Results, error) {
	input, _ := json.Marshal([]string{w.task.ParserCode, log}) // strings always encode
	output, err := w.output(ctx, string(input), w.box.Info().Python, "-I", "-X", "utf8", "-c", parseLogSource)
	if err != nil {
		return nil, fmt.Errorf("running the row's log_parser: %w", err)
	}
	var results testlog.Results
	if err := json.Unmarshal([]byte(output), &results); err != nil {
		return nil, choreError("the row's log_parser gave no results")
	}
	return results, nil
}

// output returns all that a program writes to its standard output.
func (w *workspace) output(ctx context.Context, stdin string, args ...string) (string, error) {
	var log boundedLog
	result, err := w.box.Run(ctx, sandbox.Command{Args: args, Stdin: strings.NewReader(stdin), Stdout: &log})
	if err == nil && result.Status != sandbox.OK {
		result.Output = result.Stderr
		err = choreError(explain(result))
	}
	return log.text.String(), err
}

package harbor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

// The files that the tests write.
const (
	rewardJSON = "/logs/verifier/reward.json"
	rewardText = "/logs/verifier/reward.txt"
	testReport = "/logs/verifier/ctrf.json"
	testLog    = "/logs/verifier/test-stdout.txt"
)

const (
	// mainReward names the number in reward.txt.
	mainReward = "reward"

	maxLog, maxRewardFile, maxReport = 32 << 10, 64 << 10, 8 << 20
	maxRewards, maxTests, maxName    = 200, 2000, 200
)

// verify copies the tests into the container and runs them.
func (e *environment) verify(ctx context.Context) (bench.Verdict, error) {
	if err := e.task.unchanged(ctx); err != nil {
		return bench.Verdict{}, err
	}
	planted := []string{rewardJSON, rewardText, testReport}
	if !e.hadTests { // a conftest.py of the agent's would run with the tests
		planted = append(planted, "/tests")
	}
	const text = `rm -rf "$@" && mkdir -p /logs/verifier && chmod 777 /logs/verifier`
	if _, err := e.asRoot(ctx, "removing earlier rewards", text, planted...); err != nil {
		return bench.Verdict{}, err
	}
	if err := e.upload(ctx, "tests", "/tests"); err != nil {
		return bench.Verdict{}, err
	}
	s := &e.task.settings.Verifier
	result, log, err := e.runFile(ctx, "/"+testScript, testLog, script{user: s.user(e.image.User), env: e.variables(s.Env), timeout: s.Timeout.or(10 * time.Minute)})
	verdict := bench.Verdict{Status: bench.Failed, Log: clip.Middle(log, maxLog)}
	switch {
	case err != nil:
		return verdict, err
	case result.Status == sandbox.TimedOut || result.Status == sandbox.OutOfMemory:
		// A solution that hangs must not earn its model another attempt, as an error would.
		verdict.Kind, verdict.Reason, verdict.Metrics = string(result.Status), testScript+": "+ending(result), map[string]float64{mainReward: 0}
		return verdict, nil
	case result.Status == sandbox.Killed: // by a limit that Harbor does not have
		return verdict, fmt.Errorf("%s: %s", testScript, ending(result))
	}
	verdict.Metrics, err = e.rewards(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s wrote neither %s nor reward.json: %s", testScript, rewardText, cmp.Or(lastWords(log), "it printed nothing"))
	}
	if err != nil {
		return verdict, err
	}
	verdict.Tests, verdict.Reason = e.tests(ctx), shortfall(verdict.Metrics)
	if verdict.Reason == "" {
		verdict.Status = bench.Resolved
	} else {
		verdict.Kind = "low_reward"
	}
	return verdict, nil
}

// rewards reads the reward file. Harbor prefers the JSON.
func (e *environment) rewards(ctx context.Context) (map[string]float64, error) {
	file, parse := rewardJSON, parseRewards
	data, err := sandbox.ReadFile(ctx, e.box, file, maxRewardFile)
	if errors.Is(err, fs.ErrNotExist) {
		file, parse = rewardText, parseReward
		data, err = sandbox.ReadFile(ctx, e.box, file, maxRewardFile)
	}
	if err != nil {
		return nil, err
	}
	rewards, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w, and it holds %q", file, err, clip.Line(string(data), 100))
	}
	return rewards, nil
}

// parseReward reads one number.
func parseReward(data []byte) (map[string]float64, error) {
	text := strings.TrimSpace(string(data))
	reward, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(reward) || math.IsInf(reward, 0) || strings.ContainsAny(text, "xX") { // Python reads no hexadecimal
		return nil, errors.New("want a number")
	}
	return map[string]float64{mainReward: reward}, nil
}

// parseRewards reads an object of numbers, among which Python counts true and false.
func parseRewards(data []byte) (map[string]float64, error) {
	fault := fmt.Errorf("want an object of 1 to %d numbers", maxRewards)
	var values map[string]any
	if json.Unmarshal(data, &values) != nil || len(values) == 0 || len(values) > maxRewards {
		return nil, fault
	}
	rewards := map[string]float64{}
	for name, value := range values {
		switch v := value.(type) {
		case float64:
			rewards[clip.Line(name, maxName)] = v
		case bool:
			rewards[clip.Line(name, maxName)] = map[bool]float64{true: 1}[v]
		default:
			return nil, fault
		}
	}
	return rewards, nil
}

// shortfall says why the rewards do not resolve their task, or nothing if they do.
func shortfall(rewards map[string]float64) string {
	names := slices.Sorted(maps.Keys(rewards))
	if slices.Contains(names, mainReward) {
		names = []string{mainReward}
	}
	var low []string
	for _, name := range names {
		if rewards[name] < 1 {
			low = append(low, fmt.Sprintf("%s is %g", name, rewards[name]))
		}
	}
	return clip.List(low, 5)
}

// tests returns the outcomes in the report that many tasks have pytest write. They
// explain a reward and do not change it, so a report that cannot be read is no error.
func (e *environment) tests(ctx context.Context) (tests []bench.Test) {
	var report struct {
		Results struct {
			Tests []struct{ Name, Status string }
		}
	}
	data, err := sandbox.ReadFile(ctx, e.box, testReport, maxReport)
	if err != nil || json.Unmarshal(data, &report) != nil {
		return nil
	}
	for _, test := range report.Results.Tests {
		if len(tests) < maxTests && (test.Status == "passed" || test.Status == "failed") {
			tests = append(tests, bench.Test{Name: clip.Line(test.Name, maxName), Passed: test.Status == "passed"})
		}
	}
	return tests
}

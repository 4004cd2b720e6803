// Package steplog keeps the steps of a growing trajectory in a file that is only appended
// to. Writing the whole trajectory at each step would take time in the square of its length.
//
// The owner stores the rest of the trajectory with the [Log] in a small file of its own, and
// replaces that atomically. Steps count only once it has, so a crash leaves no half of them.
//
// Each line of the file is {"from": N, "trajectory": T}. The steps of T replace all but the
// first N steps of the lines before it.
package steplog

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/agentsmith/agentsmith/agent"
)

// A Log says how much of the file counts. The zero value is an empty log.
type Log struct {
	Bytes   int64 `json:"bytes"`
	Steps   int   `json:"steps"`
	Earlier int   `json:"earlier"` // how many of the steps are in [agent.Result.Earlier]
	// Last is the hash of the last step, which changes if it is resumed.
	Last string `json:"last_sha256"`
}

type line struct {
	From       int          `json:"from"`
	Trajectory agent.Result `json:"trajectory"`
}

// Append moves the steps of result that the file lacks into it, and returns the new log.
// Of the steps that the file has, only the last may have changed.
func (l Log) Append(path string, result *agent.Result) (Log, error) {
	earlier, steps := result.Earlier, result.Steps
	result.Earlier, result.Steps = nil, nil
	between := func(from, to int) []agent.Step {
		n := len(earlier)
		return slices.Concat(earlier[min(from, n):min(to, n)], steps[max(from-n, 0):max(to-n, 0)])
	}
	next := Log{Bytes: l.Bytes, Steps: len(earlier) + len(steps), Earlier: len(earlier)}
	next.Last = hash(between(max(next.Steps-1, 0), next.Steps))
	from := min(l.Steps, next.Steps)
	if from > 0 && hash(between(from-1, from)) != l.Last {
		from--
	}
	if from == l.Steps && from == next.Steps {
		return next, nil
	}
	data, err := json.Marshal(line{from, agent.Result{Steps: between(from, next.Steps)}})
	if err != nil {
		return l, err
	}
	next.Bytes += int64(len(data)) + 1
	return next, writeAt(path, append(data, '\n'), l.Bytes)
}

func hash(steps []agent.Step) string {
	data, _ := json.Marshal(agent.Result{Steps: steps}) // Append reports it when it encodes them
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// writeAt overwrites whatever a failed save has left after offset.
func writeAt(path string, data []byte, offset int64) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(data, offset)
	return errors.Join(err, f.Truncate(offset+int64(len(data))), f.Sync(), f.Close())
}

// Read gives result its steps back. The empty log leaves it as it is.
func (l Log) Read(path string, result *agent.Result) error {
	if l.Bytes == 0 {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, l.Bytes))
	if err != nil {
		return err
	}
	damaged := fmt.Errorf("%s is damaged: it does not hold %d steps", path, l.Steps)
	var steps []agent.Step
	for text := range bytes.Lines(data) {
		var next line
		if err := json.Unmarshal(text, &next); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if next.From < 0 || next.From > len(steps) {
			return damaged
		}
		steps = append(steps[:next.From], next.Trajectory.Steps...)
	}
	if int64(len(data)) != l.Bytes || len(steps) != l.Steps || l.Earlier < 0 || l.Earlier > l.Steps {
		return damaged
	}
	result.Earlier, result.Steps = slices.Clip(steps[:l.Earlier]), steps[l.Earlier:]
	return nil
}

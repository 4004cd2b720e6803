package bench

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/internal/mix"
)

// A Format is a way to export results.
type Format string

// The formats of [Export].
const (
	// FormatJSONLines has a whole result on each line, with its task_id and status.
	FormatJSONLines Format = "jsonl"
	// FormatCSV has a row of figures for each result. No cell can become a formula.
	FormatCSV Format = "csv"
	// FormatPredictions has each solution as its benchmark's own harness reads it.
	FormatPredictions Format = "predictions"
	// FormatChat has the conversation of each verified answer, for fine-tuning.
	FormatChat Format = "chat"
	// FormatSolutions has a solution file on each line, with the steps in brief.
	// Its field "success" is the agent's claim, and "verdict" the grader's.
	FormatSolutions Format = "solutions"
	// FormatATIF has each attempt in Harbor's Agent Trajectory Interchange Format. The task,
	// the verdict and the origin of a run that no live model made are under "extra".
	FormatATIF Format = "atif"
)

// exportVersion is the version of the lines of [FormatJSONLines], and of "extra" in [FormatATIF].
const exportVersion = 1

// Export writes results to w as they come, and returns how many it wrote.
func Export(w io.Writer, format Format, results iter.Seq2[Result, error]) (n int, err error) {
	buffer := bufio.NewWriter(w)
	lines := jsonLines(buffer)
	table := csv.NewWriter(buffer)
	write := map[Format]func(Result) error{
		FormatJSONLines:   func(r Result) error { return lines.Encode(resultLine(r)) },
		FormatCSV:         func(r Result) error { return table.Write(csvRow(r)) },
		FormatPredictions: predictionWriter(lines),
		FormatChat:        func(r Result) error { return writeChat(lines, r) },
		FormatSolutions:   func(r Result) error { return lines.Encode(newSolutionFile(r)) },
		FormatATIF:        func(r Result) error { return lines.Encode(newATIF(r)) },
	}[format]
	if write == nil {
		return 0, fmt.Errorf("there is no format %q: use jsonl, csv, predictions, chat, solutions or atif", format)
	}
	if format == FormatCSV {
		_ = table.Write(strings.Fields(csvHeader)) // the buffer keeps an error for the next write
	}
	for r, err := range results {
		if err != nil {
			return n, err
		}
		// Only the formats that can mark a result as outdated have such results.
		if format == FormatChat && !isTrainingExample(r) || r.Outdated && format != FormatJSONLines && format != FormatCSV {
			continue
		}
		if err := write(r); err != nil {
			return n, err
		}
		n++
	}
	table.Flush()
	return n, buffer.Flush()
}

// jsonLines returns an encoder that leaves the <, > and & of source code readable.
func jsonLines(w io.Writer) *json.Encoder {
	lines := json.NewEncoder(w)
	lines.SetEscapeHTML(false)
	return lines
}

// resultLine repeats at the top level what a reader of the lines most often selects by.
func resultLine(r Result) any {
	return struct {
		Version    int            `json:"version"`
		TaskID     string         `json:"task_id"`
		Status     Status         `json:"status"`
		Reason     string         `json:"reason"`
		Run        string         `json:"run"`
		Suite      string         `json:"suite"`
		Model      string         `json:"model"`
		Scaffold   string         `json:"scaffold"`
		Repeat     int            `json:"repeat"`
		AnsweredBy map[string]int `json:"answered_by,omitempty"`
		Result
	}{exportVersion, r.Job.TaskID, r.Verdict.Status, r.Verdict.Reason, r.Job.RunID(), r.Job.Suite, r.Job.Model, r.Job.Scaffold, r.Job.Repeat, r.AnsweredBy(), r}
}

const csvHeader = `task_id status run suite variant group model scaffold without repeat origin claimed stop kind reason
	steps requests input_tokens output_tokens tokens_estimated dollars seconds waited_seconds started commit data_hash
	task_hash outdated endpoint flags priced_by cached_tokens cache_write_tokens answered_by`

// csvRow has a cell for each word of csvHeader. An unknown cost is an empty one.
func csvRow(r Result) []string {
	job, dollars := r.Job, ""
	if r.Usage.Dollars != nil {
		dollars = strconv.FormatFloat(*r.Usage.Dollars, 'f', 8, 64)
	}
	cells := []any{
		job.TaskID, r.Verdict.Status, job.RunID(), job.Suite, job.Variant, job.Group, job.Model, job.Scaffold,
		strings.Join(job.Settings.Without, " "), job.Repeat, r.Origin, r.Claimed, r.Trajectory.Stop, r.Verdict.Kind, r.Verdict.Reason,
		len(r.Trajectory.Steps), r.Requests, r.Usage.Input, r.Usage.Output, r.Usage.Estimated, dollars,
		fmt.Sprintf("%.3f", r.Duration.Seconds()), fmt.Sprintf("%.3f", r.Waited.Seconds()),
		r.Started.UTC().Format(timeLayout), r.Commit, job.DataHash,
		job.TaskHash, r.Outdated, job.Endpoint, strings.Join(r.Verdict.Flags, " | "),
		r.Usage.PricedBy, r.Usage.Cached, r.Usage.CacheWrite, answeredByCell(r),
	}
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = inert(fmt.Sprint(cell))
	}
	return row
}

// answeredByCell names the model that answered, or gives each one's share of the calls.
func answeredByCell(r Result) string {
	shares := mix.Shares(r.AnsweredBy())
	if len(shares) == 1 {
		return shares[0].Model
	}
	parts := make([]string, len(shares))
	for i, share := range shares {
		parts[i] = share.String()
	}
	return strings.Join(parts, " | ")
}

var (
	controlCharacter = regexp.MustCompile(`[\x00-\x1f]`)
	// formula matches the start of a cell that a spreadsheet would compute. One that is
	// set to split at semicolons sees a new cell after each.
	formula = regexp.MustCompile(`((?:^|;)[ "]*)([-=+@＝＋－＠])`)
)

// inert returns a cell that a spreadsheet shows as text, on one line.
func inert(cell string) string {
	cell = controlCharacter.ReplaceAllString(strings.ToValidUTF8(cell, "\uFFFD"), " ")
	return formula.ReplaceAllString(cell, "$1'$2")
}

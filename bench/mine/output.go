package mine

// This file keeps a run's two files. Each commit's outcome is one line in one of
// them, so there is no moment at which they disagree.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/agentsmith/agentsmith/bench/internal/mined"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// rejectedSuffix follows [Options.Output] in the name of the file of rejected commits.
const rejectedSuffix = ".rejected"

// A rejection is a line of that file.
type rejection struct {
	Version int    `json:"mined_version"`
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	Reason  Reason `json:"reason"`
	Detail  string `json:"detail,omitempty"`
	// Settings is the hash of the options under which the commit was tested.
	Settings string `json:"settings"`
}

// An output is the tasks and the rejections so far.
type output struct {
	path, settings string
	lock           *flock.Flock

	rows           []row // those of earlier runs, with only the fields that are counted
	commits, fixes map[string]bool
	rejected       map[string]rejection // under these settings
}

func openOutput(path, settings string) (*output, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file that tasks can be added to", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	o := &output{path: path, settings: settings, commits: map[string]bool{}, fixes: map[string]bool{}, rejected: map[string]rejection{}}
	// On Windows a lock bars writing, so it cannot be on either file.
	o.lock = flock.New(path + ".lock")
	if locked, err := o.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another run is mining into %s", path)
	}
	err := readLines(path, o.readRow)
	if err == nil {
		err = readLines(path+rejectedSuffix, o.readRejection)
	}
	if err != nil {
		o.close()
		return nil, err
	}
	return o, nil
}

func (o *output) close() {
	_ = os.Remove(o.lock.Path())
	_ = o.lock.Close()
}

func (o *output) readRow(r *records.Record) {
	r.Require("fix_commit")
	task := row{Repo: r.String("repo"), FixCommit: r.String("fix_commit"), StatementSource: r.String("statement_source"), Flags: r.Strings("flags")}
	o.rows = append(o.rows, task)
	o.commits[task.FixCommit], o.fixes[fingerprint(r.String("patch"))] = true, true
}

func (o *output) readRejection(r *records.Record) {
	r.Require("commit", "reason")
	if r.String("settings") == o.settings {
		o.rejected[r.String("commit")] = rejection{Reason: Reason(r.String("reason")), Detail: r.String("detail")}
	}
}

// readLines reads a file of ours, if there is one, and leaves it ready for another line.
// It changes nothing unless every row is sound.
func readLines(path string, read func(*records.Record)) error {
	saved, err := textfile.ReadBytes(path, path, records.MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data := withoutTornLine(saved)
	var rows []*records.Record
	if len(bytes.TrimSpace(data)) > 0 {
		rows, err = records.Parse(path, data)
		if err != nil {
			return err
		}
	}
	var lines bytes.Buffer
	for _, r := range rows {
		mined.CheckVersion(r)
		read(r)
		if err := r.Err(); err != nil {
			return fmt.Errorf("%w; mining adds only to its own files", err)
		}
		raw, _ := r.MarshalJSON()
		_ = json.Compact(&lines, raw) // it has been parsed
		lines.WriteByte('\n')
	}
	if bytes.Equal(lines.Bytes(), saved) {
		return nil
	}
	// An editor or jq may have saved it in a form to which no line can be added.
	return textfile.Write(path, lines.Bytes())
}

// withoutTornLine drops a last line whose writing was cut short, as by a power cut.
func withoutTornLine(data []byte) []byte {
	start := bytes.LastIndexByte(data, '\n') + 1
	last, opening := bytes.TrimRight(data[start:], "\x00"), []byte(`{"`+mined.VersionField+`":`)
	if !json.Valid(last) && (bytes.HasPrefix(last, opening) || len(last) > 0 && bytes.HasPrefix(opening, last)) {
		return data[:start]
	}
	return data
}

func (o *output) has(commit string) bool { return o.commits[commit] }

func (o *output) hasFix(patch string) bool { return o.fixes[fingerprint(patch)] }

// fingerprint identifies what a patch does to the code, wherever in its files: a fix
// that was picked onto another branch, or reverted and made again, keeps it.
func fingerprint(diff string) string {
	var changed []string
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-") || strings.HasPrefix(line, "diff ") {
			changed = append(changed, line)
		}
	}
	return records.Hash(changed)
}

func (o *output) add(r row) error {
	o.commits[r.FixCommit], o.fixes[fingerprint(r.Patch)] = true, true
	return textfile.Append(o.path, r.line())
}

func (o *output) reject(c Outcome) error {
	line, err := textfile.Marshal(rejection{mined.Version, c.Commit, c.Subject, c.Reason, c.Detail, o.settings})
	if err != nil {
		return err
	}
	return textfile.Append(o.path+rejectedSuffix, append(line, '\n'))
}

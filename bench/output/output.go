// Package output writes solutions, predictions, verdicts and patches as they end,
// and never replaces a file of them with one that holds less.
package output

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/cachedir"
	"github.com/agentsmith/agentsmith/internal/show"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// A File writes each piece of work as soon as it ends. If a file exists at Path, the
// work goes to a numbered file beside it. Close then replaces the earlier file with
// that one, but keeps both if the earlier one holds more:
//
//   - more solutions or verdicts, or more that no error cut short;
//   - more solutions that failed no test; or
//   - another patch, where the new one is empty or Partial.
//
// Two runs are never mixed in one file, which would pass for one run with the best
// of both. A File is not safe for concurrent use.
type File struct {
	// Path is that of the file. Without one, or with "-", the work goes to Stdout.
	Path string
	// Partial reports work that was cut short or not accepted, where its text
	// cannot show that.
	Partial bool
	// Indent has [File.AddResult] write JSON on several lines, for a file of one result.
	Indent bool
	// Stdout and then Stderr, if set, get what cannot be written. After them comes
	// the folder "unsaved" in Agent Smith's cache.
	Stdout, Stderr io.Writer
	// OnKept, if set, is told that the earlier file stays, and why. That is no error
	// of Add or Close, since it should stop no further task.
	OnKept func(error)

	name    string   // of the file that is being written
	own     *os.File // open on that file, in case another command replaces it
	device  *os.File // or pipe, in place of a file
	rescued bool     // some of the work is not in the file
}

// Add writes data. If it cannot, it returns an error that says where data is instead.
func (f *File) Add(data []byte) error {
	if len(data) == 0 && hasContent(f.Path) {
		f.kept("this run has nothing for it")
		return nil
	}
	err := f.write(data)
	if err == nil || len(data) == 0 {
		return err
	}
	f.rescued = true
	return fmt.Errorf("%w; %s", err, f.rescue(string(data)))
}

// AddResult adds r as [bench.Export] writes it.
func (f *File) AddResult(format bench.Format, r bench.Result) error {
	var line, lines bytes.Buffer
	if _, err := bench.Export(&line, format, func(yield func(bench.Result, error) bool) { yield(r, nil) }); err != nil {
		return err
	}
	if f.Indent && json.Indent(&lines, line.Bytes(), "", "  ") == nil {
		return f.Add(lines.Bytes())
	}
	return f.Add(line.Bytes())
}

// WriteAll is Add and Close, for work that ends at once.
func (f *File) WriteAll(data []byte) error { return errors.Join(f.Add(data), f.Close()) }

// write appends data, and at its first call chooses where.
func (f *File) write(data []byte) (err error) {
	switch {
	case isStdout(f.Path) && f.Stdout == nil:
		return errors.New("the output has no path")
	case isStdout(f.Path):
		return show.Write(f.Stdout, string(data))
	case f.name != "" || f.device != nil:
		err = f.reclaim()
	case isDevice(f.Path):
		f.device, err = os.OpenFile(f.Path, os.O_WRONLY|os.O_APPEND, 0)
	case hasContent(f.Path):
		f.name, err = createBeside(f.Path)
	default:
		f.name = f.Path
	}
	if err != nil {
		return err
	}
	if f.device != nil {
		_, err = f.device.Write(data)
		return err
	}
	if err := textfile.Append(f.name, data); err != nil || f.own != nil {
		return err
	}
	f.own, err = os.Open(f.name)
	return err
}

// reclaim moves the work so far to a numbered file, if another command with the
// same Path has put its own there.
func (f *File) reclaim() error {
	mine, _ := f.own.Stat()
	if there, err := os.Stat(f.name); f.own == nil || err != nil || os.SameFile(mine, there) {
		return nil // Append reports what is wrong
	}
	name, err := createBeside(f.Path)
	if err == nil {
		err = f.copyTo(name)
	}
	if err != nil {
		return err
	}
	defer f.own.Close()
	f.name, f.own = name, nil
	return nil
}

// copyTo replaces the file at path with the work so far.
func (f *File) copyTo(path string) error {
	return textfile.Replace(path, func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(f.own, 0, math.MaxInt64))
		return err
	})
}

// Close puts the work under its name, unless the earlier file holds more.
func (f *File) Close() error {
	defer f.own.Close()
	// The cases that do not return leave a numbered file that is no longer needed.
	switch {
	case f.device != nil:
		return f.device.Close()
	case f.name == "" || f.name == f.Path:
		return nil
	case !hasContent(f.name), f.Partial && sameContent(f.name, f.Path): // as when a batch is resumed
	case f.rescued || count(f.name, f.Partial).less(count(f.Path, false)):
		f.kept("it holds more than this run's output, which is in " + f.name)
		return nil
	default:
		if err := f.copyTo(f.Path); err != nil {
			return fmt.Errorf("%w; the output is in %s instead", err, f.name)
		}
	}
	f.own.Close() // Windows removes no open file
	return os.Remove(f.name)
}

func (f *File) kept(reason string) {
	if f.OnKept != nil {
		f.OnKept(fmt.Errorf("%s is left as it was, since %s", f.Path, reason))
	}
}

// rescue puts text in the first place that takes it, and says where.
func (f *File) rescue(text string) string {
	if f.Stdout != nil && !isStdout(f.Path) && show.Write(f.Stdout, text) == nil {
		return "it is printed on standard output instead"
	}
	if f.Stderr != nil && show.Write(f.Stderr, text) == nil {
		return "it is printed above instead"
	}
	// Nobody may be left to read this, but the docs name the folder.
	path, err := cachedir.Dated("unsaved")
	if err != nil || textfile.Write(path, []byte(text)) != nil {
		return "it could not be kept"
	}
	return "it is in " + path + " instead"
}

// Check returns an error if f cannot write to its path. Call it before any token is
// spent.
func (f *File) Check() error {
	if isStdout(f.Path) || isDevice(f.Path) {
		return nil
	}
	dryRun := errors.New("dry run")
	if err := textfile.Replace(f.Path, func(io.Writer) error { return dryRun }); !errors.Is(err, dryRun) {
		return err
	}
	return nil
}

func isStdout(path string) bool { return path == "" || path == "-" }

// isDevice counts pipes, and /dev/stdout too where it stands for a file.
func isDevice(path string) bool {
	info, err := os.Stat(path)
	named := path == "/dev/stdout" || path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/")
	return err == nil && !info.IsDir() && (named || !info.Mode().IsRegular())
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && err == nil && info.Mode().IsRegular() && info.Size() > 0 && !isDevice(path)
}

func sameContent(a, b string) bool {
	first, errA := os.ReadFile(a)
	second, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}

// createBeside makes the first of out.1.jsonl, out.2.jsonl and so on that is free.
func createBeside(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	ext := filepath.Ext(path)
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s.%d%s", strings.TrimSuffix(path, ext), n, ext)
		f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
		if err == nil {
			return name, f.Close()
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
}

// counts measure what a file holds.
type counts struct {
	// solutions counts those that are not empty, and finished those of them that
	// no error cut short. A verdict counts as a solution.
	solutions, finished int
	// passed counts the solutions that failed no test.
	passed int
}

func (c counts) less(earlier counts) bool {
	return c.solutions < earlier.solutions || c.finished < earlier.finished || c.passed < earlier.passed
}

// count reads solutions, predictions or verdicts. Any other content, such as a
// patch, is one solution.
func count(path string, partial bool) (c counts) {
	file, _ := os.Open(path) // a nil file fails the first read
	defer file.Close()
	rows := 0
	for decoder := json.NewDecoder(file); ; rows++ {
		var row struct {
			Solution string `json:"solution"`
			Patch    string `json:"model_patch"`
			Status   bench.Status
			Verdict  struct{ Status bench.Status }
		}
		if decoder.Decode(&row) != nil {
			break
		}
		if row.Solution+row.Patch != "" || row.Status.Finished() {
			c.solutions++
			if row.Verdict.Status != bench.Error {
				c.finished++
			}
		}
		if row.Solution != "" && (row.Verdict.Status == bench.Resolved || row.Verdict.Status == bench.Skipped) {
			c.passed++
		}
	}
	if rows == 0 {
		c.solutions, c.finished = 1, 1
	}
	if partial {
		c.finished = 0
	}
	return c
}

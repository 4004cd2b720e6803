package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentsmith/agentsmith/internal/cachedir"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// An Output takes paid work as it ends, and never replaces a file that holds
// more. While an earlier file has its name, it writes to a numbered one beside
// it, which takes the earlier one's place at Close or else stays. Two runs are
// never mixed in one file, which would pass for one run with the best of both.
type Output struct {
	// Path is that of the file. Without one, or with "-", the work is printed.
	Path string
	// Partial reports work that was cut short or not accepted, where its text
	// cannot show that.
	Partial bool

	file    string   // that is being written
	own     *os.File // open on file, in case another command replaces that
	stream  *os.File // in place of a file
	rescued bool
}

// Add writes data. If it cannot, it returns an error that says where data is instead.
func (o *Output) Add(data []byte) error {
	if len(data) == 0 && hasContent(o.Path) {
		o.leave("this run has nothing for it")
		return nil
	}
	err := o.write(data)
	if err == nil || len(data) == 0 {
		return err
	}
	o.rescued = true
	return fmt.Errorf("%w; %s", err, rescue(data, o.stream == os.Stdout))
}

func (o *Output) write(data []byte) (err error) {
	switch {
	case o.file != "" || o.stream != nil:
	case o.Path == "" || o.Path == "-":
		o.stream = os.Stdout
	case isStream(o.Path):
		o.stream, err = os.OpenFile(o.Path, os.O_WRONLY|os.O_APPEND, 0)
	case hasContent(o.Path):
		o.file, err = createBeside(o.Path)
	default:
		o.file = o.Path
	}
	if err != nil {
		return err
	}
	if o.stream != nil {
		_, err = o.stream.Write(data)
		return err
	}
	if err := o.reclaim(); err != nil {
		return err
	}
	if err := textfile.Append(o.file, data); err != nil || o.own != nil {
		return err
	}
	o.own, err = os.Open(o.file)
	return err
}

// reclaim moves the work so far to a numbered file, if another command with the
// same Path has put its own there.
func (o *Output) reclaim() error {
	if o.own == nil {
		return nil
	}
	mine, _ := o.own.Stat()
	if there, err := os.Stat(o.file); err != nil || os.SameFile(mine, there) {
		return nil // Append reports what is wrong
	}
	name, err := createBeside(o.Path)
	if err == nil {
		err = fill(name, o.own)
	}
	if err != nil {
		return err
	}
	old := o.own
	o.file, o.own = name, nil
	return old.Close()
}

// fill replaces the file at path with all that from holds.
func fill(path string, from io.ReaderAt) error {
	return textfile.Replace(path, func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(from, 0, math.MaxInt64))
		return err
	})
}

// Close puts the work under its name, unless the earlier file holds more.
func (o *Output) Close() error {
	defer o.own.Close()
	switch {
	case o.stream != nil && o.stream != os.Stdout:
		return o.stream.Close()
	case o.file == "" || o.file == o.Path:
		return nil
	case !hasContent(o.file), o.Partial && sameContent(o.file, o.Path): // as when a batch is resumed
		return o.discard()
	case o.rescued || readHoldings(o.file, o.Partial).less(readHoldings(o.Path, false)):
		o.leave("it holds more than this run's output, which is in " + o.file)
		return nil
	}
	if err := fill(o.Path, o.own); err != nil {
		return fmt.Errorf("%w; the output is in %s instead", err, o.file)
	}
	return o.discard()
}

// discard removes the numbered file.
func (o *Output) discard() error {
	o.own.Close() // Windows removes no open file
	return os.Remove(o.file)
}

func sameContent(a, b string) bool {
	first, errA := os.ReadFile(a)
	second, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}

// leave makes the program fail at its end, so that no script takes the earlier
// file for this run's, and no further task is stopped for it.
func (o *Output) leave(reason string) {
	atExit(func() error { return fmt.Errorf("%s is left as it was, since %s", o.Path, reason) })
}

// WriteAll is Add and Close, for work that ends at once.
func (o *Output) WriteAll(data []byte) error { return errors.Join(o.Add(data), o.Close()) }

// isStream counts /dev/stdout too where it stands for a file.
func isStream(path string) bool {
	info, err := os.Stat(path)
	named := path == "/dev/stdout" || path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/")
	return err == nil && !info.IsDir() && (named || !info.Mode().IsRegular())
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && err == nil && info.Mode().IsRegular() && info.Size() > 0 && !isStream(path)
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

// rescue puts data in the first place that takes it, and says where.
func rescue(data []byte, stdoutFailed bool) string {
	show := func(f *os.File) bool {
		text := string(data)
		if isTerminal(f) {
			text = Plain(text)
		}
		_, err := f.WriteString(text)
		return err == nil
	}
	if !stdoutFailed && show(os.Stdout) {
		return "it is printed on standard output instead"
	}
	if show(os.Stderr) {
		return "it is printed above instead"
	}
	// Nobody is left to read this, but the docs name the folder.
	path, err := cachedir.Dated("unsaved")
	if err != nil || textfile.Write(path, data) != nil {
		return "it could not be kept"
	}
	return "it is in " + path + " instead"
}

// CheckOutput reports, before any token is spent, that an [Output] will not be
// able to write to path.
func CheckOutput(path string) error {
	if path == "" || path == "-" || isStream(path) {
		return nil
	}
	dryRun := errors.New("dry run")
	if err := textfile.Replace(path, func(io.Writer) error { return dryRun }); !errors.Is(err, dryRun) {
		return err
	}
	return nil
}

// SameFile reports whether writing to output would destroy the file input.
func SameFile(output, input string) bool {
	a, errA := os.Stat(output)
	b, errB := os.Stat(input)
	return errA == nil && errB == nil && a.Mode().IsRegular() && os.SameFile(a, b)
}

// Package textfile reads the text files that people save, and writes files
// whole or not at all.
package textfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agentsmith/agentsmith/internal/wait"
)

// Read returns the file at path as by [Decode]. It refuses a file of more than
// limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	data, err := ReadBytes(path, path, limit)
	if err != nil {
		return nil, err
	}
	return Decode(path, data)
}

// ReadDocument returns an issue or a specification as by [Read], or from stdin
// if path is "-". It refuses what is not text, such as a PDF or a Word file, and
// stops waiting for stdin when ctx ends.
func ReadDocument(ctx context.Context, path string, stdin io.Reader, limit int64) (string, error) {
	var data []byte
	var err error
	if path == "-" {
		path = "standard input"
		data, err = wait.Call(ctx, func() ([]byte, error) { return ReadText(stdin, path, limit) })
	} else {
		data, err = Read(path, limit)
	}
	if bytes.HasPrefix(data, []byte("%PDF-")) { // which may be valid UTF-8
		return "", fmt.Errorf("%s is not text: save it as plain text or Markdown", path)
	}
	return string(data), err
}

// ReadBytes is [ReadAll] for the file at path.
func ReadBytes(path, name string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return ReadAll(f, name, limit)
}

// ReadText is [ReadAll] followed by [Decode].
func ReadText(r io.Reader, name string, limit int64) ([]byte, error) {
	data, err := ReadAll(r, name, limit)
	if err != nil {
		return nil, err
	}
	return Decode(name, data)
}

// ReadAll returns the bytes of r, which errors call name. It refuses more than
// limit bytes.
func ReadAll(r io.Reader, name string, limit int64) ([]byte, error) {
	tooLarge := fmt.Errorf("%s: larger than the limit of %d KiB", name, limit>>10)
	if f, ok := r.(*os.File); ok { // refused without being read
		if info, err := f.Stat(); err == nil && info.IsDir() {
			return nil, fmt.Errorf("%s: is a directory, not a file", name)
		} else if err == nil && info.Size() > limit {
			return nil, tooLarge
		}
	}
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, nil
}

// Decode returns data as UTF-8 with LF line ends and no byte order mark. It reads
// UTF-8, and UTF-16 with its mark. Other encodings cannot be told apart, so they
// are refused with the line of the first such byte. Errors call the file name.
func Decode(name string, data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, At(name, 1, err)
	}
	if bytes.IndexByte(data, '\r') >= 0 { // spares a large data set two copies
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	// UTF-16 without its mark and binary files have a NUL near the start. Further
	// in, one may be part of a pasted log.
	if bytes.IndexByte(data[:min(len(data), 32)], 0) >= 0 {
		return nil, At(name, 1, ErrEncoding)
	}
	if !utf8.Valid(data) {
		_, offset, _ := transform.Bytes(encoding.UTF8Validator, data)
		return nil, At(name, Line(data, offset), ErrEncoding)
	}
	return bytes.TrimSuffix(data, []byte("\x1a")), nil // the end mark of DOS's copy
}

// ErrEncoding is the error of [Decode] for what is not Unicode text.
var ErrEncoding = errors.New("this is not UTF-8 text: save the file as plain text in UTF-8")

// Line returns the number of the line of data that holds the byte at offset.
func Line(data []byte, offset int) int {
	return 1 + bytes.Count(data[:max(0, min(offset, len(data)))], []byte("\n"))
}

// Stray words a syntax error at a line and a column of bytes, which count from 1. Parsers
// name only the first byte of a curly quotation mark or a no-break space, as 'â' or 'Â',
// which is nowhere in the file. At any other place it returns err.
func Stray(data []byte, line, column int, err error) error {
	for text := range bytes.Lines(data) {
		line--
		if line == 0 && 0 < column && column <= len(text) {
			if r, _ := utf8.DecodeRune(text[column-1:]); strings.ContainsRune("“”„‘’\u00a0\u202f", r) {
				return fmt.Errorf("%#U stands where a plain quotation mark or space belongs", r)
			}
		}
	}
	return err
}

// At puts a file's name, if it has one, and a line before err.
func At(name string, line int, err error) error {
	if name == "" {
		return fmt.Errorf("line %d: %w", line, err)
	}
	return fmt.Errorf("%s:%d: %w", name, line, err)
}

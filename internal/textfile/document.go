package textfile

import (
	"bytes"
	"context"
	"fmt"
	"io"
)

// ReadDocument returns an issue or a specification as by [Read], or from stdin
// if path is "-". It refuses what is not text, such as a PDF or a Word file, and
// stops waiting for stdin when ctx ends.
func ReadDocument(ctx context.Context, path string, stdin io.Reader, limit int64) (string, error) {
	var data []byte
	var err error
	if path == "-" {
		path = "standard input"
		data, err = readUntilDone(ctx, stdin, path, limit)
	} else {
		data, err = Read(path, limit)
	}
	if err != nil {
		return "", err
	}
	if bytes.HasPrefix(data, []byte("%PDF-")) {
		return "", fmt.Errorf("%s is not text: save it as plain text or Markdown", path)
	}
	return string(data), nil
}

func readUntilDone(ctx context.Context, r io.Reader, name string, limit int64) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = ReadText(r, name, limit)
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

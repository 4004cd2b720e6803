package textfile

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestReadDocument(t *testing.T) {
	if got, err := ReadDocument(t.Context(), "-", strings.NewReader("\ufeffTitle\r\n"), 100); got != "Title\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for _, content := range []string{"%PDF-1.7\n", "PK\x03\x04\x14\x00\x06\x00"} {
		if _, err := ReadDocument(t.Context(), "-", strings.NewReader(content), 100); err == nil || !strings.Contains(err.Error(), "standard input") || !strings.Contains(err.Error(), "as plain text") {
			t.Errorf("%q gives %v", content, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	silent, w := io.Pipe()
	defer w.Close()
	if _, err := ReadDocument(ctx, "-", silent, 100); !errors.Is(err, context.Canceled) {
		t.Errorf("waiting for input gives %v", err)
	}
}

package textfile_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

func Example() {
	text, err := textfile.Decode("menu.txt", []byte("\xff\xfec\x00a\x00f\x00\xe9\x00\r\x00\n\x00"))
	fmt.Printf("%q %v\n", text, err)
	// Output: "café\n" <nil>
}

func TestDecode(t *testing.T) {
	const want = "naïve – “text”\nline 2\n"
	for _, enc := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			saved, err := enc.NewEncoder().String(strings.ReplaceAll(want, "\n", end))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := textfile.Decode("f", []byte(saved)); string(got) != want || err != nil {
				t.Errorf("%v with %q: %q, %v", enc, end, got, err)
			}
		}
	}
}

func TestOtherEncodingsAreRefusedWithTheirLine(t *testing.T) {
	for want, enc := range map[string]encoding.Encoding{
		"f:3: ": charmap.Windows1252, "f:1: ": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	} {
		saved, _ := enc.NewEncoder().Bytes([]byte("one\r\ntwo\r\nnaïve\r\nfour"))
		if _, err := textfile.Decode("f", saved); !errors.Is(err, textfile.ErrEncoding) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%v gives %v, want %q", enc, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\x00\xd8"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, _ := textfile.Decode("f", data); !utf8.Valid(got) {
			t.Errorf("%q", got)
		}
	})
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "file")
	if err := textfile.Write(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	broken := errors.New("disk full")
	err := textfile.Replace(path, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return broken
	})
	data, _ := textfile.Read(path, 3)
	if entries, _ := os.ReadDir(filepath.Dir(path)); !errors.Is(err, broken) || string(data) != "old" || len(entries) != 1 {
		t.Errorf("%v; the file holds %q, among %v", err, data, entries)
	}
	if _, err := textfile.Read(path, 2); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("past the limit: %v", err)
	}
}

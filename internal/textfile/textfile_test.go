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
	fmt.Printf("%q\n", textfile.Decode([]byte("caf\xe9\r\n")))
	// Output: "café\n"
}

func TestDecode(t *testing.T) {
	const want = "naïve – “text”\nline 2\n"
	for _, enc := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			saved, err := enc.NewEncoder().String(strings.ReplaceAll(want, "\n", end))
			if got := string(textfile.Decode([]byte(saved))); got != want || err != nil {
				t.Errorf("%v with %q: %q, %v", enc, end, got, err)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\x00\xd8"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got := textfile.Decode(data); !utf8.Valid(got) {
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

package history

import (
	"bytes"
	"compress/zlib"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

const standIn = "[This version of the file is left out of the copy.]\n"

// writeStandIns files one object in the object directory dir, under each of ids.
//
// They are loose objects, which git looks for last. So if the model commits or stashes
// a file that happens to have one of the ids, it gets its own content back. A pack, or a
// ref in refs/replace, would outrank that.
func writeStandIns(ctx context.Context, dir string, ids []string, kind, content string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	var object bytes.Buffer
	w := zlib.NewWriter(&object)
	fmt.Fprintf(w, "%s %d\x00%s", kind, len(content), content)
	w.Close()
	var written string
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		file := filepath.Join(dir, id[:2], id[2:])
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		if os.Link(written, file) == nil { // which takes no room, until the file has too many links
			continue
		}
		if err := os.WriteFile(file, object.Bytes(), 0o444); err != nil {
			return err
		}
		written = file
	}
	return nil
}

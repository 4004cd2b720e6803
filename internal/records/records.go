// Package records reads tasks, data sets and predictions: rows of named fields
// in JSON, JSON Lines, gzip or parquet, from a file or a URL.
package records

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

// MaxSize is the largest input, after decompression.
const MaxSize = 512 << 20

// Load reads source: a file, an http or https URL, or a key of public, which
// maps the names of data sets to their URLs. A download is kept in the cache
// folder and made once.
func Load(ctx context.Context, source string, public map[string]string) ([]*Record, error) {
	path, name, err := resolve(ctx, source, public)
	if err != nil {
		return nil, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := textfile.ReadAll(f, name, MaxSize)
	if err != nil {
		return nil, err
	}
	return Parse(name, data)
}

// Parse returns the rows in data, of which there is at least one. Errors call
// the input name.
func Parse(name string, data []byte) (rows []*Record, err error) {
	if bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		z, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if data, err = textfile.ReadAll(z, name, MaxSize); err != nil {
			return nil, err
		}
	}
	if bytes.HasPrefix(data, []byte("PAR1")) {
		rows, err = parseParquet(name, data)
	} else {
		rows, err = parseJSON(name, textfile.Decode(data))
	}
	if err == nil && len(rows) == 0 {
		err = fmt.Errorf("%s: holds no rows", name)
	}
	return rows, err
}

// Hash identifies the content of v, a suite's tasks as it has read them, so
// that the same data has the same hash however it was saved.
func Hash(v any) string {
	h := sha256.New()
	if err := json.NewEncoder(h).Encode(v); err != nil {
		panic("records.Hash: " + err.Error())
	}
	return hex.EncodeToString(h.Sum(nil)[:8])
}

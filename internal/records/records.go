// Package records reads tasks, data sets and predictions: rows of named fields
// in JSON, JSON Lines, CSV, gzip or parquet, from a file or a URL.
package records

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

const (
	// MaxSize is the largest input, after decompression.
	MaxSize = 512 << 20
	// A compressed input may grow to minExpanded, or by maxRatio if that is more.
	minExpanded, maxRatio = 64 << 20, 32
	maxRows               = 500_000
)

func errExpands(limit int64) error {
	return fmt.Errorf("it expands past the limit of %d MiB for a compressed file of its size", limit>>20)
}

var errRows = fmt.Errorf("it has more than the limit of %d rows", maxRows)

// Load reads source: a file, an http or https URL, or a key of public, which
// maps the names of data sets to their URLs. A download is kept in the cache
// folder and made once.
func Load(ctx context.Context, source string, public map[string]string) ([]*Record, error) {
	info, err := os.Stat(source)
	switch address, known := public[strings.ToLower(source)]; {
	case err == nil && !info.IsDir(): // a file wins over a data set of the same name
	case known:
		return download(ctx, address)
	case strings.HasPrefix(source, "http://"), strings.HasPrefix(source, "https://"):
		return download(ctx, source)
	case errors.Is(err, os.ErrNotExist) && len(public) > 0:
		names := slices.Sorted(maps.Keys(public))
		return nil, fmt.Errorf("%s: %w, nor is it a known data set (%s)", source, os.ErrNotExist, strings.Join(names, ", "))
	case err != nil:
		return nil, err
	}
	return loadFile(source, source)
}

// loadFile reads the file at path, which errors call name.
func loadFile(path, name string) ([]*Record, error) {
	data, err := textfile.ReadBytes(path, name, MaxSize)
	if err != nil {
		return nil, err
	}
	return Parse(name, data)
}

// Parse returns the rows in data, of which there is at least one. Errors call
// the input name.
func Parse(name string, data []byte) (rows []*Record, err error) {
	limit := min(max(minExpanded, maxRatio*int64(len(data))), MaxSize)
	if bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		data, err = gunzip(data, limit)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	switch {
	case bytes.HasPrefix(data, []byte("PAR1")):
		rows, err = parseParquet(name, data, limit)
	case csvName.MatchString(name):
		rows, err = parseCSV(name, data)
	default:
		rows, err = parseJSON(name, data)
	}
	if err != nil && workbookName.MatchString(name) {
		return nil, fmt.Errorf("%s: a spreadsheet's own format cannot be read: save the sheet as CSV in UTF-8, and name that file", name)
	}
	if err == nil && len(rows) == 0 {
		err = fmt.Errorf("%s: holds no rows", name)
	}
	return rows, err
}

// gunzip measures before it keeps anything, so that a refusal takes no memory.
func gunzip(data []byte, limit int64) ([]byte, error) {
	z, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	size, err := io.Copy(io.Discard, io.LimitReader(z, limit+1))
	if err != nil {
		return nil, err
	}
	if size > limit {
		return nil, errExpands(limit)
	}
	_ = z.Reset(bytes.NewReader(data)) // the header has been read once
	plain := make([]byte, size)
	_, err = io.ReadFull(z, plain)
	return plain, err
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

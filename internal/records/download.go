package records

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/agentsmith/agentsmith/internal/cachedir"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

const downloadTime = 30 * time.Minute

// SWEBench returns the public data sets of SWE-bench by name, for [Load].
func SWEBench() map[string]string {
	split := func(dataSet, name string) string {
		return "https://huggingface.co/datasets/" + dataSet + "/resolve/main/data/" + name + "-00000-of-00001.parquet"
	}
	return map[string]string{
		"lite":          split("SWE-bench/SWE-bench_Lite", "test"),
		"verified":      split("SWE-bench/SWE-bench_Verified", "test"),
		"full":          split("SWE-bench/SWE-bench", "test"),
		"live-lite":     split("SWE-bench-Live/SWE-bench-Live", "lite"),
		"live-verified": split("SWE-bench-Live/SWE-bench-Live", "verified"),
	}
}

// download returns the rows at address, from the cache folder if it has them.
func download(ctx context.Context, address string) ([]*Record, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("bad data set URL: %w", errors.Unwrap(err))
	}
	name := u.Scheme + "://" + u.Host + u.Path // a query or user part may hold a token
	dir, err := cachedir.Path("data")
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256([]byte(address)))[:32])
	if _, err := os.Stat(path); err == nil {
		return loadFile(path, name)
	}
	data, err := Get(ctx, address, name)
	if err != nil {
		return nil, fmt.Errorf("downloading %w", err)
	}
	rows, err := Parse(name, data)
	if err != nil { // never cache a login page
		return nil, err
	}
	return rows, textfile.Write(path, data)
}

// Get returns what is at address, which errors call name, within [MaxSize].
// The errors of net/http are unwrapped, since they repeat the address.
func Get(ctx context.Context, address, name string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTime)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	}
	req.Header.Set("Accept-Encoding", "gzip") // so that Parse expands it, within its limit
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", name, resp.Status)
	}
	if resp.ContentLength > MaxSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", name, MaxSize>>20)
	}
	return textfile.ReadAll(resp.Body, name, MaxSize)
}

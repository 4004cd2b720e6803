// Fetchdata downloads the public data that tests read from its publishers, into
// the folder that AGENTSMITH_DATA is to name. Files that are there already stay,
// so a run that was cut short can be repeated.
//
//	go run ./internal/tools/fetchdata [-mirror URL] DIR
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/textfile"
	"github.com/agentsmith/agentsmith/internal/tools/must"
)

func main() {
	mirror := flag.String("mirror", "https://", "what stands before the host in each `URL`, such as http://localhost:8000/")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: fetchdata [-mirror URL] DIR")
	}
	must.Do(fetch(context.Background(), *mirror, flag.Arg(0), files()))
}

// A source is where a file comes from.
type source struct {
	url string // without the scheme
	// convert, if set, rewrites each row. It returns nil to leave the row out.
	convert func(*records.Record) any
}

func fetch(ctx context.Context, mirror, dir string, files map[string]source) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err == nil {
			continue
		}
		log.Print(name)
		data, err := files[name].download(ctx, mirror)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if err := textfile.Write(path, data); err != nil {
			return err
		}
	}
	return nil
}

func (s source) download(ctx context.Context, mirror string) ([]byte, error) {
	data, err := records.Get(ctx, mirror+s.url, s.url)
	if err != nil || s.convert == nil {
		return data, err
	}
	rows, err := records.Parse(s.url, data)
	if err != nil {
		return nil, err
	}
	var lines bytes.Buffer
	for _, row := range rows {
		if converted := s.convert(row); converted != nil {
			_ = json.NewEncoder(&lines).Encode(converted) // it was JSON before
		}
		if err := row.Err(); err != nil {
			return nil, err
		}
	}
	return lines.Bytes(), nil
}

// only keeps the rows of the given instances.
func only(ids string) func(*records.Record) any {
	return func(row *records.Record) any {
		if !slices.Contains(strings.Fields(ids), row.ID("instance_id")) {
			return nil
		}
		return row
	}
}

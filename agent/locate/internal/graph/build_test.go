package graph

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
)

func TestKeptFilesCountTowardsTheLimits(t *testing.T) {
	for want, kept := range map[string][]File{
		"200000 files": slices.Repeat([]File{{File: new(parse.File)}}, maxFiles),
		"512 MiB":      slices.Repeat([]File{{File: &parse.File{Text: strings.Repeat("x", 1<<20)}}}, maxBytes>>20),
	} {
		_, err := Build(t.Context(), fstest.MapFS{"a.go": {Data: []byte("package p")}}, Options{Kept: kept})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal for %s", err, want)
		}
	}
}

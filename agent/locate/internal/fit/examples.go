package main

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/agent/locate/internal/rank"
	"github.com/agentsmith/agentsmith/internal/gitfs"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/search"
)

// An example is one task: the signals of its candidates, and the right answers.
type example struct {
	rows [][rank.NumSignals]float32
	// stands says for how many nodes each row stands.
	stands []float64
	// Each answer is a set of rows, of which any will do: those of one changed
	// function, or those of the changed files.
	answers []answer
}

type answer struct {
	rows   []int
	weight float64
}

type source struct {
	tasks, gold, clones, cache string
	repos                      []string
}

func (s source) examples(ctx context.Context) ([]example, error) {
	tasks, err := records.Load(ctx, s.tasks, nil)
	if err != nil {
		return nil, err
	}
	rows, err := records.Load(ctx, s.gold, nil)
	if err != nil {
		return nil, err
	}
	gold := map[string]*records.Record{}
	for _, row := range rows {
		gold[row.ID("instance_id")] = row
	}
	cache := &graph.Cache{Limit: math.MaxInt}
	saved, missing := os.ReadFile(s.cache)
	if missing == nil {
		if err := cache.UnmarshalBinary(saved); err != nil {
			return nil, err
		}
	}
	var examples []example
	for _, task := range tasks {
		if answers := gold[task.ID("instance_id")]; answers != nil && slices.Contains(s.repos, task.String("repo")) {
			g, err := s.graphOf(ctx, task, cache)
			if err != nil {
				return nil, err
			}
			examples = append(examples, newExample(g, task.String("problem_statement"), answers))
		}
	}
	if s.cache != "" && missing != nil {
		if saved, err = cache.MarshalBinary(); err == nil {
			err = os.WriteFile(s.cache, saved, 0o600)
		}
	}
	return examples, err
}

func (s source) graphOf(ctx context.Context, task *records.Record, cache *graph.Cache) (*graph.Graph, error) {
	tree, err := gitfs.Open(ctx, filepath.Join(s.clones, strings.ReplaceAll(task.String("repo"), "/", "__")), task.String("base_commit"))
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	return graph.Build(ctx, tree, cache)
}

// newExample keeps the 800 nodes of the product with the most evidence, those
// of the changed files, and every 20th of the rest.
func newExample(g *graph.Graph, issue string, gold *records.Record) (e example) {
	signals := rank.New(g).Signals(issue)
	evidence := make([]float64, len(g.Nodes))
	for _, column := range signals {
		for n, value := range column {
			if g.FileOf(n).Role == graph.Product {
				evidence[n] += float64(value)
			}
		}
	}
	var scored bool
	gold.Decode("scored", &scored, "true or false")
	best, files, functions := search.Top(evidence, 800), gold.Strings("gold_files"), gold.Strings("gold_entities")
	inFiles, inFunction := answer{weight: 1}, map[string][]int{}
	for n, node := range g.Nodes {
		path, stands := g.FileOf(n).Path, 1.0
		switch {
		case evidence[n] == 0:
			continue
		case slices.Contains(files, path):
			inFiles.rows = append(inFiles.rows, len(e.rows))
			name := path + ":" + strings.TrimSuffix(node.Name, ".__init__")
			inFunction[name] = append(inFunction[name], len(e.rows))
		case slices.Contains(best, n):
		case n%20 == 0:
			stands = 20
		default:
			continue
		}
		var row [rank.NumSignals]float32
		for i := range row {
			row[i] = signals[i][n]
		}
		e.rows, e.stands = append(e.rows, row), append(e.stands, stands)
	}
	e.answers = []answer{inFiles}
	for _, name := range functions {
		if scored {
			e.answers = append(e.answers, answer{inFunction[name], 1 / float64(len(functions))})
		}
	}
	e.answers = slices.DeleteFunc(e.answers, func(a answer) bool { return len(a.rows) == 0 })
	return e
}

// Command fit fits the weights of package rank to tasks whose fixes are known,
// and writes them into its table of signals.
//
//	go run ./agent/locate/internal/fit -tasks lite.jsonl -gold locagent-lite.jsonl -clones DIR
//
// It uses only the repositories that -repos names, so that the others remain a
// fair test.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/agent/locate/internal/rank"
	"github.com/agentsmith/agentsmith/internal/gitfs"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/search"
	"github.com/agentsmith/agentsmith/internal/tools/must"
)

var (
	tasksFile = flag.String("tasks", "", "`file` of SWE-bench rows")
	goldFile  = flag.String("gold", "", "`file` of rows with gold_files, gold_entities and scored")
	clones    = flag.String("clones", "", "`directory` of clones, each named OWNER__NAME")
	cacheFile = flag.String("cache", "", "`file` in which to keep parsed files between runs (2 GB)")
	repos     = flag.String("repos", "django/django,sympy/sympy", "the repositories to fit to")
	tableFile = flag.String("o", "agent/locate/internal/rank/signal.go", "`file` whose weights to rewrite")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	table := must.Get(os.ReadFile(*tableFile))
	examples := loadExamples(context.Background())
	table = withWeights(table, fit(rank.Hybrid, examples), fit(rank.Graph, examples), fit(rank.Text, examples))
	table = originLine.ReplaceAllLiteral(table, fmt.Appendf(nil, "// Fitted to %d tasks of %s.", len(examples), *repos))
	must.Do(os.WriteFile(*tableFile, table, 0o644))
}

var (
	weightsLiteral = regexp.MustCompile(`weights\{.*?\}`)
	originLine     = regexp.MustCompile(`// Fitted to .*`)
)

// withWeights returns the source of the table, whose rows are in the order of the
// signals, with new weights.
func withWeights(table []byte, hybrid, graph, text []float64) []byte {
	i := -1
	return weightsLiteral.ReplaceAllFunc(table, func([]byte) []byte {
		i++
		return fmt.Appendf(nil, "weights{%.2f, %.2f, %.2f}", hybrid[i], graph[i], text[i])
	})
}

// loadExamples indexes the base commit of each task that has gold.
func loadExamples(ctx context.Context) (examples []example) {
	gold := map[string]*records.Record{}
	for _, row := range must.Get(records.Load(ctx, *goldFile, nil)) {
		gold[row.ID("instance_id")] = row
	}
	cache := &graph.Cache{Limit: math.MaxInt}
	saved, missing := os.ReadFile(*cacheFile)
	if missing == nil {
		must.Do(cache.UnmarshalBinary(saved))
	}
	for _, task := range must.Get(records.Load(ctx, *tasksFile, nil)) {
		answers, repo := gold[task.ID("instance_id")], task.String("repo")
		if answers != nil && slices.Contains(strings.Split(*repos, ","), repo) {
			tree := must.Get(gitfs.Open(ctx, filepath.Join(*clones, strings.ReplaceAll(repo, "/", "__")), task.String("base_commit")))
			examples = append(examples, newExample(must.Get(graph.Build(ctx, tree, cache)), task.String("problem_statement"), answers))
			tree.Close()
		}
	}
	if *cacheFile != "" && missing != nil {
		must.Do(os.WriteFile(*cacheFile, must.Get(cache.MarshalBinary()), 0o600))
	}
	return examples
}

// newExample keeps the 800 nodes of the product with the most evidence, those
// of the changed files, and every 20th of the rest.
func newExample(g *graph.Graph, issue string, gold *records.Record) (e example) {
	signals := rank.New(g).Rank(rank.Hybrid, issue, nil).Signals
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
		path, count := g.FileOf(n).Path, 1.0
		switch {
		case evidence[n] == 0:
			continue
		case slices.Contains(files, path):
			inFiles.rows = append(inFiles.rows, len(e.rows))
			name := path + ":" + strings.TrimSuffix(node.Name, ".__init__")
			inFunction[name] = append(inFunction[name], len(e.rows))
		case slices.Contains(best, n):
		case n%20 == 0:
			count = 20
		default:
			continue
		}
		row := make([]float32, len(signals))
		for i := range row {
			row[i] = signals[i][n]
		}
		e.rows, e.counts = append(e.rows, row), append(e.counts, count)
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

// Command fit fits the weights of package rank to tasks whose fixes are known,
// and writes them into its table of signals.
//
//	go run ./agent/locate/internal/fit -tasks lite.jsonl -gold locagent-lite.jsonl -clones DIR -held-out FILE
//
// It also fits once for each repository without its tasks, and ranks those tasks by these
// weights. The file of rankings is one of gold for the suite locbench, whose scaffold
// "recorded" scores them. With -without, it also says what the loss on those tasks is when
// signals are left out, which is how one earns its place.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"iter"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/agent/locate/internal/history"
	"github.com/agentsmith/agentsmith/agent/locate/internal/rank"
	"github.com/agentsmith/agentsmith/internal/gitfs"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/search"
	"github.com/agentsmith/agentsmith/internal/tools/must"
)

var (
	tasksFile   = flag.String("tasks", "", "`file` of SWE-bench rows")
	goldFile    = flag.String("gold", "", "`file` of rows with gold_files, gold_entities and scored")
	clones      = flag.String("clones", "", "`directory` of clones, each named OWNER__NAME")
	tableFile   = flag.String("o", "agent/locate/internal/rank/signal.go", "`file` whose weights to rewrite")
	heldOutFile = flag.String("held-out", "", "`file` for the rankings by weights that were fitted to the other repositories")
	without     = flag.String("without", "", "`signals` to try leaving out, each in turn, with commas between them")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	ctx, table := context.Background(), must.Get(os.ReadFile(*tableFile))
	var examples []example
	for t := range tasks(ctx) {
		examples = append(examples, newExample(t))
	}
	beliefs, used := rank.Hybrid.Beliefs()
	heldOut, loss := leaveOut(beliefs, used, examples)
	log.Printf("With each repository left out, the loss is %.3f.", loss)
	for name := range strings.FieldsFuncSeq(*without, func(r rune) bool { return r == ',' }) {
		s := slices.Index(signalNames(table), name)
		if s < 0 {
			log.Fatalf("There is no signal %s.", name)
		}
		fewer := slices.Clone(beliefs)
		fewer[s] = 0
		_, loss := leaveOut(fewer, lo.Without(used, s), examples)
		log.Printf("Without %s it is %.3f.", name, loss)
	}
	table = withWeights(table, fit(rank.Hybrid, examples), fit(rank.Graph, examples), fit(rank.Text, examples))
	table = originLine.ReplaceAllLiteral(table, fmt.Appendf(nil, "// Fitted to %d tasks of %d repositories.", len(examples), len(heldOut)))
	must.Do(os.WriteFile(*tableFile, table, 0o644))
	if *heldOutFile != "" {
		var rows bytes.Buffer
		for t := range tasks(ctx) {
			t.ranking.Reweigh(heldOut[t.repo])
			must.Do(json.NewEncoder(&rows).Encode(t.row()))
		}
		must.Do(os.WriteFile(*heldOutFile, rows.Bytes(), 0o644))
	}
}

var (
	weightsLiteral = regexp.MustCompile(`weights\{.*?\}`)
	originLine     = regexp.MustCompile(`// Fitted to .*`)
	definition     = regexp.MustCompile(`(\w+) += define\(`)
)

func signalNames(table []byte) []string {
	return lo.Map(definition.FindAllSubmatch(table, -1), func(m [][]byte, _ int) string { return string(m[1]) })
}

// withWeights returns the source of the table, whose rows are in the order of the
// signals, with new weights.
func withWeights(table []byte, hybrid, graph, text []float64) []byte {
	i := -1
	return weightsLiteral.ReplaceAllFunc(table, func([]byte) []byte {
		i++
		return fmt.Appendf(nil, "weights{%.2f, %.2f, %.2f}", hybrid[i], graph[i], text[i])
	})
}

// A task is ranked at its base commit.
type task struct {
	id, repo         string
	files, functions []string // the gold
	scored           bool     // by function too
	graph            *graph.Graph
	ranking          *rank.Ranking
}

// tasks yields those that have gold, in an order in which each commit is near the one before.
func tasks(ctx context.Context) iter.Seq[task] {
	id := func(row *records.Record) string { return row.ID("instance_id") }
	gold := lo.KeyBy(must.Get(records.Load(ctx, *goldFile, nil)), id)
	rows := lo.Filter(must.Get(records.Load(ctx, *tasksFile, nil)), func(row *records.Record, _ int) bool { return gold[id(row)] != nil })
	slices.SortFunc(rows, func(a, b *records.Record) int {
		return cmp.Or(strings.Compare(a.String("repo"), b.String("repo")), len(id(a))-len(id(b)), strings.Compare(id(a), id(b)))
	})
	options := graph.Options{Cache: new(graph.Cache), NoIgnore: true}
	return func(yield func(task) bool) {
		for _, row := range rows {
			answers, commit := gold[id(row)], row.String("base_commit")
			t := task{id: id(row), repo: row.String("repo"), files: answers.Strings("gold_files"), functions: answers.Strings("gold_entities")}
			answers.Decode("scored", &t.scored, "true or false")
			dir := must.Get(gitfs.FindClone(*clones, t.repo))
			tree := must.Get(gitfs.Open(ctx, dir, commit))
			t.graph = must.Get(graph.Build(ctx, tree, options))
			tree.Close()
			t.ranking = rank.New(t.graph, must.Get(history.Read(ctx, dir, commit)).Words).Rank(rank.Hybrid, row.String("problem_statement"), nil)
			if !yield(t) {
				return
			}
		}
	}
}

// row returns the task's gold and its ranking.
func (t task) row() map[string]any {
	return map[string]any{
		"instance_id": t.id, "gold_files": t.files, "gold_entities": t.functions, "scored": t.scored,
		"found_files":    lo.Map(search.Top(t.ranking.Files, 10), func(f, _ int) string { return t.graph.Files[f].Path }),
		"found_entities": lo.Map(t.ranking.Best(10), func(n, _ int) string { return t.graph.FileOf(n).Path + ":" + t.graph.Nodes[n].Name }),
	}
}

// newExample keeps the 800 nodes of the product with the most evidence, those
// of the changed files, and every 20th of the rest.
func newExample(t task) example {
	g, signals, e := t.graph, t.ranking.Signals, example{repo: t.repo}
	evidence := make([]float64, len(g.Nodes))
	for _, column := range signals {
		for n, value := range column {
			if g.Nodes[n].Role == graph.Product {
				evidence[n] += float64(value)
			}
		}
	}
	best := lo.Keyify(search.Top(evidence, 800))
	inFiles, inFunction := answer{weight: 1}, map[string][]int{}
	for n, node := range g.Nodes {
		path, count := g.FileOf(n).Path, 1.0
		switch {
		case evidence[n] == 0:
			continue
		case slices.Contains(t.files, path):
			inFiles.rows = append(inFiles.rows, len(e.rows))
			name := path + ":" + strings.TrimSuffix(node.Name, ".__init__")
			inFunction[name] = append(inFunction[name], len(e.rows))
		case lo.HasKey(best, n):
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
	for _, name := range t.functions {
		if t.scored {
			e.answers = append(e.answers, answer{inFunction[name], 1 / float64(len(t.functions))})
		}
	}
	e.answers = slices.DeleteFunc(e.answers, func(a answer) bool { return len(a.rows) == 0 })
	return e
}

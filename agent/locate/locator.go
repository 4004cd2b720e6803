package locate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/agent/locate/internal/rank"
	"github.com/agentsmith/agentsmith/internal/search"
	"github.com/agentsmith/agentsmith/provider"
)

// A Mode is a way to rank.
type Mode string

// The modes without a model.
const (
	// BM25 compares the issue's words with each function's.
	BM25 Mode = "bm25"
	// Graph starts from what the issue names (identifiers, paths, tracebacks,
	// error messages) and follows the edges from there.
	Graph Mode = "graph"
	// Text weighs words and what the issue names, and follows no edge.
	Text Mode = "text"
	// Hybrid weighs words, what the issue names and the edges.
	Hybrid Mode = "hybrid"
)

// The modes that add a model to [Hybrid].
const (
	// Dense adds the similarity of embeddings.
	Dense Mode = "dense"
	// Extract has a model name symbols, which count like names in the issue.
	Extract Mode = "extract"
	// Rerank has a model order the best candidates.
	Rerank Mode = "rerank"
	// ExtractRerank does both.
	ExtractRerank Mode = "extract_rerank"
)

// Modes returns every mode.
func Modes() []Mode { return []Mode{BM25, Graph, Text, Hybrid, Dense, Extract, Rerank, ExtractRerank} }

// ParseMode returns the mode of that name, or an error that lists them all.
func ParseMode(name string) (Mode, error) {
	if slices.Contains(Modes(), Mode(name)) {
		return Mode(name), nil
	}
	return "", fmt.Errorf("unknown mode %q: want one of %s", name, strings.Trim(fmt.Sprint(Modes()), "[]"))
}

// NeedsProvider reports whether the mode asks a chat model.
func (m Mode) NeedsProvider() bool { return m.extracts() || m.reranks() }

func (m Mode) extracts() bool { return m == Extract || m == ExtractRerank }
func (m Mode) reranks() bool  { return m == Rerank || m == ExtractRerank }

// formulas holds the modes that do not rank by [rank.Hybrid], the zero formula.
var formulas = map[Mode]rank.Formula{BM25: rank.Words, Graph: rank.Graph, Text: rank.Text}

// A Locator ranks an index for an issue. Its zero value gives the ten best by
// [Hybrid].
type Locator struct {
	Mode Mode
	// Top is how many files, and how many symbols, to return.
	Top int
	// Provider serves the modes that extract or rerank, and Embedder [Dense].
	// See also [RememberEmbeddings].
	Provider provider.Provider
	Sampling provider.Sampling
	Embedder provider.Embedder
	// NoSchema leaves the form of a reply to the prompt. Otherwise a server that can
	// hold a reply to a JSON Schema is asked to, which a small model needs.
	NoSchema bool
	// Images go with the issue in each request to Provider. Other modes do not use them.
	// They come on top of PromptTokens, and take from the tokens of Limits.
	Images []provider.Image
	// Candidates is how many of hybrid's best symbols a model sees. It defaults
	// to 15 for reranking and to 500 for [Dense].
	Candidates int
	// PromptTokens is about the most that a request holds: the issue and the
	// candidates' code are cut to fit. It defaults to 6,000.
	PromptTokens int
	// Limits bound each call of Locate. Requests are cut to fit the tokens, and
	// there is no reranking once the steps or dollars are spent. A reply may have
	// 2,048 tokens, reasoning included, unless they say otherwise. The requests also
	// count against any [agent.Budget] that the context carries.
	Limits agent.Limits
}

// The defaults of a request.
const (
	promptTokens = 6000
	replyTokens  = 2048
	reranked     = 15 // candidates
)

// Locate ranks the index for issue, whose first line counts as its title. A
// reply that cannot be used leaves the order as it was, and counts among
// [Result.Fallbacks]. A request that fails is an error, and the result then
// holds what was spent.
func (l Locator) Locate(ctx context.Context, ix *Index, issue string) (Result, error) {
	q := &query{Locator: l, ix: ix, issue: issue}
	q.Mode, q.Top = cmp.Or(l.Mode, Hybrid), cmp.Or(l.Top, 10)
	q.result = Result{Files: []File{}, Symbols: []Hit{}}
	if !parse.HasCgo && slices.ContainsFunc(ix.graph.Files, func(f graph.File) bool { return f.Language.NeedsCgo() }) {
		q.result.Warnings = []string{"this program was built without cgo, so every language but Go is ranked by file and not by function"}
	}
	if err := cmp.Or(q.check(), ctx.Err()); err != nil {
		return q.result, fmt.Errorf("locate: %w", err)
	}
	if err := q.fitImages(); err != nil {
		return q.result, fmt.Errorf("locate: %w", err)
	}
	// The limits on tokens are kept by cutting the requests, not by refusing them.
	budget := agent.Budget{Limits: agent.Limits{Time: l.Limits.Time, Dollars: l.Limits.Dollars, WaiveUnpriced: true}}
	ctx, cancel := budget.Start(ctx)
	defer cancel()
	if err := q.run(ctx); err != nil {
		return q.result, fmt.Errorf("locate: %s: %w", q.Mode, err)
	}
	return q.result, nil
}

// A query is one call of Locate.
type query struct {
	Locator
	ix     *Index
	issue  string
	result Result
}

// check refuses a query that cannot be served, before any request is paid for.
func (q *query) check() error {
	_, err := ParseMode(string(q.Mode))
	switch {
	case err != nil:
		return err
	case min(q.Top, q.Candidates, q.PromptTokens, q.Limits.ReplyTokens) < 0:
		return errors.New("a count or a limit of the Locator is negative")
	case strings.TrimSpace(q.issue) == "":
		return errors.New("the issue is empty")
	case q.Mode.NeedsProvider() && q.Provider == nil:
		return fmt.Errorf("mode %s needs a Provider", q.Mode)
	case q.Mode == Dense && q.Embedder == nil:
		return fmt.Errorf("mode %s needs an Embedder", q.Mode)
	}
	return nil
}

// run asks the model for names, ranks, and has the model look at the best, as far as the mode says.
func (q *query) run(ctx context.Context) (err error) {
	var suggested, chosen []int
	if q.Mode.extracts() {
		suggested, err = q.extract(ctx)
		if err != nil {
			return err
		}
	}
	ranking := q.ix.ranker().Rank(formulas[q.Mode], q.issue, suggested)
	switch {
	case q.Mode == Dense:
		err = q.addMeaning(ctx, ranking, ranking.Best(cmp.Or(q.Candidates, 500)))
	case q.Mode.reranks():
		chosen, err = q.rerank(ctx, ranking.Best(cmp.Or(q.Candidates, reranked)))
	}
	if err == nil {
		q.list(ranking, chosen)
	}
	return err
}

// list writes the result, with the nodes that a model chose, and their files,
// first. Scores stay with their places, so that they still fall down the list.
func (q *query) list(ranking *rank.Ranking, chosen []int) {
	g := q.ix.graph
	var chosenFiles []int
	for _, n := range chosen {
		if !slices.Contains(chosenFiles, g.Nodes[n].File) {
			chosenFiles = append(chosenFiles, g.Nodes[n].File)
		}
	}
	nodes, files := ranking.Best(q.Top), search.Top(ranking.Files, q.Top)
	for i, n := range promote(nodes, chosen) {
		hit := Hit{Symbol: q.ix.symbol(n), Score: ranking.Nodes[nodes[i]], Why: withChoice(ranking.Why(n), chosen, n)}
		q.result.Symbols = append(q.result.Symbols, hit)
	}
	for i, f := range promote(files, chosenFiles) {
		file := File{Path: g.Files[f].Path, Score: ranking.Files[files[i]], Why: withChoice(ranking.WhyFile(f), chosenFiles, f)}
		q.result.Files = append(q.result.Files, file)
	}
}

// promote returns as many items as ranked holds, the chosen ones first. No item
// may be chosen twice.
func promote(ranked, chosen []int) []int {
	rest := slices.DeleteFunc(slices.Clone(ranked), func(item int) bool { return slices.Contains(chosen, item) })
	return slices.Concat(chosen, rest)[:len(ranked)]
}

// withChoice adds to an item's reasons that the model chose it, if it did.
func withChoice(why []string, chosen []int, item int) []string {
	if slices.Contains(chosen, item) {
		return append([]string{"picked by the model"}, why...)
	}
	return why
}

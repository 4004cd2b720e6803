package locate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/agent/locate/internal/rank"
)

// TrainingChat returns an example for fine-tuning: the prompt that l would send for
// issue, and the right reply to it. Fault holds the definitions that the issue's fix
// has changed. The mode must be [Extract] or [Rerank]. The reply is empty if there is
// no right one, as when no candidate is at fault.
func (l Locator) TrainingChat(ix *Index, issue string, fault []Symbol) (prompt, reply string, err error) {
	q := &query{Locator: l, ix: ix, issue: issue}
	switch l.Mode {
	case Extract:
		var names []string
		for _, s := range fault {
			if !slices.Contains(names, s.Name) {
				names = append(names, s.Name)
			}
		}
		return q.extractPrompt(), listReply("names", names, maxNames), nil
	case Rerank:
		shown := q.rerankPrompt(ix.ranker().Rank(rank.Hybrid, issue, nil).Best(cmp.Or(l.Candidates, reranked)))
		var numbers []int
		for _, c := range shown.Candidates {
			if slices.Contains(fault, c.Symbol) {
				numbers = append(numbers, c.Number)
			}
		}
		return render("rerank", shown), listReply("candidates", numbers, maxChosen), nil
	}
	return "", "", fmt.Errorf("locate: there are no training chats for mode %q, only for %s and %s", l.Mode, Extract, Rerank)
}

// listReply returns a reply that follows [listSchema], or none for no items.
func listReply[T int | string](field string, items []T, most int) string {
	if len(items) == 0 {
		return ""
	}
	list, _ := json.Marshal(items[:min(len(items), most)]) // numbers and strings always encode
	return fmt.Sprintf("{%q: %s}", field, list)
}

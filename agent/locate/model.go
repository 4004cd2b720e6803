package locate

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/prompt"
	"github.com/agentsmith/agentsmith/internal/reasoning"
	"github.com/agentsmith/agentsmith/internal/tokens"
	"github.com/agentsmith/agentsmith/provider"
)

// promptBytes returns how much of the issue and the code a prompt has room for,
// at a cautious three bytes to a token.
func (q *query) promptBytes() int {
	return max(3*min(cmp.Or(q.PromptTokens, promptTokens), q.textTokens())-400, 300)
}

// textTokens returns what the limits leave of one request beside its images.
func (q *query) textTokens() int {
	room := q.share(math.MaxInt32, q.Limits.InputTokens)
	if q.Limits.ContextTokens > 0 {
		room = min(room, q.Limits.ContextTokens)
	}
	for _, image := range q.Images {
		room -= tokens.Image(image)
	}
	return room
}

// fitImages brings the images within the bounds, if a model is to see them.
func (q *query) fitImages() error {
	if !q.Mode.NeedsProvider() || len(q.Images) == 0 {
		return nil
	}
	q.Images = slices.Clone(q.Images)
	for i, given := range q.Images {
		image, err := provider.NewImage(given.Name, given.Data)
		if err != nil {
			return err
		}
		q.Images[i] = image
	}
	if q.textTokens() <= 0 { // text can be cut to fit, and they cannot
		return errors.New("the images alone take more input tokens than the limits allow a request")
	}
	return nil
}

// share lowers the tokens of one request to its share of a budget, if there is one.
func (q *query) share(tokens, budget int) int {
	if budget <= 0 {
		return tokens
	}
	if q.Mode == ExtractRerank {
		budget = max(budget/2, 1)
	}
	return min(tokens, budget)
}

// A candidate is a symbol as a prompt shows it.
type candidate struct {
	Number int
	Symbol Symbol
	Code   string
}

// A candidatePrompt is the data of the templates that show candidates.
type candidatePrompt struct {
	Issue      string
	Candidates []candidate
}

// extract returns the nodes that the model names for the issue.
func (q *query) extract(ctx context.Context) ([]int, error) {
	text, err := q.ask(ctx, q.extractPrompt(), listSchema("names", maxNames, `{"type":"string","maxLength":120}`))
	if err != nil {
		return nil, err
	}
	var nodes []int
	for _, name := range namesIn(text) {
		// A name that a dozen definitions bear points at none of them.
		if found := q.ix.find(name); len(found) < 12 {
			nodes = append(nodes, found...)
		}
	}
	if len(nodes) == 0 {
		q.fallBack()
	}
	return nodes, nil
}

func (q *query) extractPrompt() string {
	return render("extract", clip.Middle(q.issue, q.promptBytes()))
}

// fallBack records that the last reply was of no use.
func (q *query) fallBack() {
	q.result.Steps[len(q.result.Steps)-1].Outcome = agent.OutcomeUnusable
	q.result.Fallbacks++
}

// The longest lists that the prompts ask for.
const (
	maxNames  = 8
	maxChosen = 5
)

// listSchema describes an object whose one field is a list. The bound on its length is
// what ends the reply of a model that would go on for ever.
func listSchema(field string, most int, item string) json.RawMessage {
	return fmt.Appendf(nil, `{"type":"object","properties":{%[1]q:{"type":"array","minItems":1,"maxItems":%d,"items":%s}},`+
		`"required":[%[1]q],"additionalProperties":false}`, field, most, item)
}

// rerank returns those of nodes that the model picks, in its order.
func (q *query) rerank(ctx context.Context, nodes []int) (chosen []int, err error) {
	if len(nodes) < 2 {
		return nil, nil
	}
	prompt := q.rerankPrompt(nodes)
	nodes = nodes[:len(prompt.Candidates)]
	number := fmt.Sprintf(`{"type":"integer","minimum":1,"maximum":%d}`, len(nodes))
	text, err := q.ask(ctx, render("rerank", prompt), listSchema("candidates", maxChosen, number))
	if errors.Is(err, agent.ErrNoAnswer) && ctx.Err() == nil { // a limit refused the request, and there is a ranking without it
		q.result.Warnings = append(q.result.Warnings, "the limit on steps or cost left no request for reranking")
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	for _, number := range numbersIn(text) {
		if 1 <= number && number <= len(nodes) {
			chosen = append(chosen, nodes[number-1])
		}
	}
	if len(chosen) == 0 {
		q.fallBack()
	}
	return chosen, nil
}

// rerankPrompt shares the room among the issue and the candidates. With little
// room it leaves out their code, and then the last of them.
func (q *query) rerankPrompt(nodes []int) candidatePrompt {
	const heading = 90 // bytes, about, that name a candidate
	prompt := candidatePrompt{Issue: clip.Middle(q.issue, q.promptBytes()/3)}
	room := q.promptBytes() - len(prompt.Issue)
	nodes = nodes[:min(len(nodes), max(room/heading, 2))]
	for i, n := range nodes {
		c := candidate{Number: i + 1, Symbol: q.ix.symbol(n)}
		if spare := room/len(nodes) - heading; spare >= 60 {
			c.Code = fence(excerpt(q.ix.graph.Source(n), spare))
		}
		prompt.Candidates = append(prompt.Candidates, c)
	}
	return prompt
}

// ask returns the text of the model's reply, or none if the reply was cut. If a
// limit refuses the request, the error matches [agent.ErrNoAnswer].
func (q *query) ask(ctx context.Context, prompt string, schema json.RawMessage) (string, error) {
	if q.Limits.Steps > 0 && len(q.result.Steps) >= q.Limits.Steps {
		return "", agent.ErrNoAnswer
	}
	if q.NoSchema {
		schema = nil
	}
	reply, err := agent.Complete(ctx, q.Provider, provider.Request{
		Messages:  []provider.Message{{Role: provider.RoleUser, Text: prompt, Images: q.Images}},
		MaxTokens: q.share(cmp.Or(q.Limits.ReplyTokens, replyTokens), q.Limits.OutputTokens),
		Schema:    schema,
		Sampling:  q.Sampling,
	})
	q.result.Usage = q.result.Usage.Add(reply.Usage)
	q.result.Warnings = append(q.result.Warnings, reply.Warnings...)
	if err != nil {
		return "", err
	}
	q.result.Steps = append(q.result.Steps, agent.Step{Number: len(q.result.Steps) + 1, Reply: reply, Outcome: agent.OutcomeOK})
	if reply.Finish == provider.FinishLength {
		return "", nil
	}
	return reasoning.Strip(reply.Message.Text), nil
}

// excerpt returns the first lines of code that fit in limit bytes, less their
// indentation.
func excerpt(code string, limit int) string {
	margin := indentOf(code)
	var b strings.Builder
	for line := range strings.Lines(code) {
		line = strings.TrimPrefix(line, margin)
		if b.Len()+len(line) > limit {
			return cmp.Or(b.String(), clip.Line(line, limit))
		}
		if strings.TrimSpace(line) != "" {
			b.WriteString(line)
		}
	}
	return b.String()
}

var (
	// listedName is a name that has a line, a list item, quotes or backticks to
	// itself. The words of a sentence are not names.
	listedName = regexp.MustCompile("(?m)(?:^[\\s\\d.)*•-]*(?:(?:def|class|func) )?|[`\"'])([\\pL_/][\\pL\\d_./:-]*[\\pL\\d_])(?:\\(.*?\\))?(?:[`\"']|[\\s*,:]*$| [-(#])")
	jsonKey    = regexp.MustCompile(`"\w+"\s*:`)
	numberList = regexp.MustCompile(`(?m)\[\s*"?\d+"?(?:\s*,\s*"?\d+"?)+\s*,?\s*\]|^(?:[ \t,>\n]*\[?\d+\]?)+\.?[ \t\r]*$`)
	bracketed  = regexp.MustCompile(`\[\s*"?(\d+)"?\s*\]`)
	digits     = regexp.MustCompile(`\d+`)
)

// namesIn returns the first dozen names that a reply lists.
func namesIn(reply string) (names []string) {
	for _, m := range listedName.FindAllStringSubmatch(jsonKey.ReplaceAllString(reply, ""), -1) {
		if len(names) < 12 && !slices.Contains(names, m[1]) {
			names = append(names, m[1])
		}
	}
	return names
}

// numbersIn returns the last list of numbers in a reply or, failing that, the
// numbers that it cites in brackets.
func numbersIn(reply string) (numbers []int) {
	list := strings.Join(bracketed.FindAllString(reply, -1), "")
	if lists := numberList.FindAllString(reply, -1); len(lists) > 0 {
		list = lists[len(lists)-1]
	}
	for _, text := range digits.FindAllString(list, 100) {
		if n, err := strconv.Atoi(text); err == nil && !slices.Contains(numbers, n) {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

//go:embed prompts.tmpl
var prompts string

// render fills in one of the templates of prompts.tmpl.
func render(name string, data any) string {
	return strings.TrimSpace(prompt.Render(prompts, name, data))
}

// fence returns code in a Markdown fence that nothing in it can close.
func fence(code string) string {
	mark := "```"
	for strings.Contains(code, mark) {
		mark += mark
	}
	return mark + "\n" + strings.TrimRight(strings.ToValidUTF8(code, "\uFFFD"), "\r\n") + "\n" + mark
}

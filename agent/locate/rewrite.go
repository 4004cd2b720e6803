package locate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/reasoning"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// What a rewrite shows the model, at most.
const (
	maxShown      = 5
	maxDefinition = 12_000 // bytes; a longer one would not fit in a reply
	maxShownBytes = 24_000
)

// A Repair is a job for [Rewrite].
type Repair struct {
	Issue string
	// Images are shown with the issue.
	Images []provider.Image
	// Suspects are the definitions that may be rewritten, the likeliest first.
	// The model sees the first five that are short enough to write out.
	Suspects []Hit
	// Workspace holds the code. Files are read and written only through it.
	Workspace sandbox.Commander
	// Check runs the tests once a rewrite is in place, and works as
	// [agent.Task.Check] does. Without it any rewrite that parses is accepted.
	Check func(ctx context.Context, answer agent.Value) (agent.Value, error)
}

// Rewrite repairs without tools or exploration. The runner's model rewrites one
// or more of the suspects, the new code is spliced in, and Check tests it. If
// that fails the model reads why and has one more try, on the original code.
//
// The runner gives its provider, sampling, limits and hooks. If neither try is
// accepted, the error matches [agent.ErrNoAnswer], and the last rewrite that
// parsed stays in the workspace.
func Rewrite(ctx context.Context, runner agent.Runner, repair Repair) (agent.Result, error) {
	if repair.Workspace == nil {
		return agent.Result{Stop: agent.StopInvalid}, errors.New("locate: a rewrite needs a Workspace")
	}
	r := &rewriter{Repair: repair, original: map[string]string{}, touched: map[string]bool{}}
	if err := r.choose(ctx); err != nil {
		return agent.Result{Stop: agent.StopSandbox}, fmt.Errorf("locate: %w", err)
	}
	if len(r.shown) == 0 {
		return agent.Result{Stop: agent.StopUnusable}, fmt.Errorf("locate: %w: there is no suspect to rewrite", agent.ErrNoAnswer)
	}
	runner.Executor, runner.Tools, runner.Native = nil, nil, false
	runner.Prompt, runner.Extractor = render("rewrite-system", nil), extract.Func(replyIsAnswer)
	if runner.Limits.Steps != 1 {
		runner.Limits.Steps = 2
	}
	prompt := render("rewrite", candidatePrompt{clip.Middle(repair.Issue, 16_000), r.shown})
	return runner.Run(ctx, agent.Task{Prompt: prompt, Images: repair.Images, Check: r.check})
}

// replyIsAnswer hands every whole reply to the task's check.
func replyIsAnswer(_ context.Context, in extract.Input) (extract.Action, error) {
	if in.Reply.Finish == provider.FinishLength {
		return extract.Action{}, nil
	}
	text := reasoning.Strip(in.Reply.Message.Text)
	return extract.Action{Text: text, Answer: json.RawMessage(agent.Text(text))}, nil
}

// A rewriter is one call of [Rewrite].
type rewriter struct {
	Repair
	shown    []candidate
	original map[string]string // the text of each suspect's file
	touched  map[string]bool   // the files that a try has changed
}

// choose reads the suspects as they are now, and picks those to show.
func (r *rewriter) choose(ctx context.Context) error {
	room := maxShownBytes
	for _, hit := range r.Suspects {
		// A class and its method cannot both be replaced.
		overlaps := func(c candidate) bool {
			return c.Symbol.Path == hit.Path && c.Symbol.StartLine <= hit.EndLine && hit.StartLine <= c.Symbol.EndLine
		}
		if len(r.shown) == maxShown || slices.ContainsFunc(r.shown, overlaps) {
			continue
		}
		if _, ok := r.original[hit.Path]; !ok {
			data, err := sandbox.ReadFile(ctx, r.Workspace, hit.Path, 2*parse.MaxSource)
			if err != nil {
				return err
			}
			r.original[hit.Path] = string(data)
		}
		if f, err := splitAt(ctx, r.original[hit.Path], hit.Symbol); err == nil && len(f.source) <= min(maxDefinition, room) {
			r.shown, room = append(r.shown, candidate{len(r.shown) + 1, hit.Symbol, fence(f.source)}), room-len(f.source)
		}
	}
	return ctx.Err()
}

// check puts a reply's definitions in place and tests them.
func (r *rewriter) check(ctx context.Context, answer agent.Value) (agent.Value, error) {
	files, err := r.apply(ctx, answer.String())
	if err == nil {
		if err := r.write(ctx, files); err != nil {
			return nil, agent.Abort(err)
		}
		if r.Check != nil {
			answer, err = r.Check(ctx, answer)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w\n\n%s", err, render("rewrite-again", nil))
	}
	return answer, nil
}

// apply returns the text of each suspect's file with the reply's definitions in
// it. Of several blocks for one, the last counts. One that is never closed does not.
func (r *rewriter) apply(ctx context.Context, reply string) (map[string]string, error) {
	blocks := map[Symbol]string{}
	for _, f := range extract.Fences(reply) {
		if s, ok := meant(ctx, f.Before, f.Body, r.shown); ok && f.Closed {
			blocks[s] = f.Body
		}
	}
	if len(blocks) == 0 {
		return nil, errors.New("no code block holds one of the definitions")
	}
	// From the bottom of a file up, so that the lines above stay where they are.
	order := slices.SortedFunc(maps.Keys(blocks), func(a, b Symbol) int { return b.StartLine - a.StartLine })
	files := maps.Clone(r.original)
	for _, s := range order {
		text, err := splice(ctx, files[s.Path], s, blocks[s])
		if err != nil {
			return nil, err
		}
		files[s.Path] = text
	}
	if maps.Equal(files, r.original) {
		return nil, errors.New("the code is the same as before")
	}
	return files, nil
}

// meant returns the candidate for which code is meant: of those whose name it
// defines, the one whose number stands last before it, or else the first.
func meant(ctx context.Context, heading, code string, shown []candidate) (s Symbol, ok bool) {
	number := 0
	if cited := bracketed.FindAllStringSubmatch(heading, -1); len(cited) > 0 {
		number, _ = strconv.Atoi(cited[len(cited)-1][1])
	}
	for _, c := range shown {
		name := c.Symbol.Name
		switch i := slices.Index(definedIn(ctx, code, c.Symbol), name[strings.LastIndexByte(name, '.')+1:]); {
		case i >= 0 && c.Number == number:
			return c.Symbol, true
		case i == 0 && !ok:
			s, ok = c.Symbol, true
		}
	}
	return s, ok
}

// definition matches the start of a definition in Python or Go. Its group is the name.
var definition = regexp.MustCompile(`(?m)^[ \t]*(?:async def|def|class|type|func(?: ?\([^)]*\))?) +([\pL\d_]+)`)

// definedIn returns the names that code would define in place of s.
func definedIn(ctx context.Context, code string, s Symbol) (names []string) {
	language := parse.LanguageOf(s.Path)
	if !language.Queried() {
		for _, m := range definition.FindAllStringSubmatch(code, -1) {
			names = append(names, m[1])
		}
		return names
	}
	// A method of TypeScript or Java is none without a class around it.
	f := parse.Parse(ctx, language, code)
	symbols := f.Symbols[1:]
	if f.Broken || len(symbols) == 0 {
		inClass := parse.Parse(ctx, language, "class X {\n"+code+"\n};").Symbols
		if len(inClass) > 2 {
			symbols = inClass[2:]
		}
	}
	for _, symbol := range symbols {
		names = append(names, symbol.Short())
	}
	return names
}

// write stores the files that this try changes, and restores any that only the
// try before changed.
func (r *rewriter) write(ctx context.Context, files map[string]string) error {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		r.touched[path] = r.touched[path] || files[path] != r.original[path]
		if r.touched[path] {
			if err := sandbox.WriteFile(ctx, r.Workspace, path, []byte(files[path])); err != nil {
				return err
			}
		}
	}
	return nil
}

package custom

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/textfile"
	"github.com/agentsmith/agentsmith/provider"
)

//go:embed judge.txt
var judgePrompt string

const (
	// maxJudged bounds an answer. To shorten it would hide a part from the judge.
	maxJudged = 100 << 10
	judgeTime = 10 * time.Minute
	// judgeTries allows for one reply that gives no verdict.
	judgeTries = 2
)

// verdictLine matches only at the end of a reply, since one that stands earlier may
// be quoted from the answer.
var verdictLine = regexp.MustCompile(`(?i)(?:^|[\n.!])[\s*#_]*(?:final )?verdict[\s*_]*:[\s*_]*(pass|fail)[\s*_.]*$`)

// gradeRubric asks the judge. One that gives no verdict is an error, not a failure of the answer.
func (s *suite) gradeRubric(ctx context.Context, t task, answer string) (bench.Verdict, error) {
	v := bench.Verdict{Status: bench.Failed, Rules: "rubric"}
	switch {
	case strings.TrimSpace(answer) == "":
		v.Kind, v.Reason = kindNoAnswer, "there is no answer"
		return v, nil
	case len(answer) > maxJudged:
		v.Kind, v.Reason = "too_large", fmt.Sprintf("the answer is longer than the limit of %d KiB", maxJudged>>10)
		return v, nil
	case s.Judge.Provider == nil:
		return v, fmt.Errorf("the judge %s has no provider", s.Judge.Name)
	}
	// As JSON, no answer can end its own quotation.
	material, _ := textfile.Marshal(struct { // strings always encode
		Task      string `json:"task"`
		Rubric    string `json:"rubric"`
		Reference string `json:"reference,omitempty"`
		Answer    string `json:"answer"`
	}{t.Prompt, t.Rubric, t.Reference, answer})
	req := provider.Request{Messages: []provider.Message{{Role: provider.RoleSystem, Text: judgePrompt}, {Role: provider.RoleUser, Text: string(material)}}}
	ctx, cancel := context.WithTimeout(ctx, judgeTime)
	defer cancel()
	for range judgeTries {
		reply, err := bench.Judge(ctx, s.Judge.Provider, req)
		if err != nil {
			return v, s.judgeFailed(ctx, err)
		}
		s.judgeFault.Store(nil)
		opinion := reply.Message.Text
		v.Judge, v.Log = s.Judge.Name, clip.Middle(opinion, 8000)
		m := verdictLine.FindStringSubmatch(opinion)
		switch {
		case m == nil || reply.Finish == provider.FinishLength:
			req.Messages = append(req.Messages, reply.Message, provider.Message{Role: provider.RoleUser, Text: "End with the line VERDICT: PASS or VERDICT: FAIL."})
			continue
		case strings.EqualFold(m[1], "pass"):
			v.Status = bench.Resolved
		default:
			v.Kind, v.Reason = "rubric_not_met", "the answer does not meet the rubric"
		}
		if reply.Origin != "" {
			v.Flags = []string{fmt.Sprintf("the judge's reply was %s, not a live model's", reply.Origin)}
		}
		return v, nil
	}
	return v, fmt.Errorf("the judge %s gave no verdict in %d replies", s.Judge.Name, judgeTries)
}

// judgeFailed finds out whether a judge that has refused one request refuses all, as for a
// misspelt name. No more answers are then paid for that none could grade.
func (s *suite) judgeFailed(ctx context.Context, cause error) error {
	failure := fmt.Errorf("the judge %s: %w", s.Judge.Name, cause)
	if errors.Is(cause, provider.ErrBadRequest) && s.judgeFault.Load() == nil {
		_, err := bench.Judge(ctx, s.Judge.Provider, provider.Request{Messages: []provider.Message{{Role: provider.RoleUser, Text: "Reply with OK."}}})
		if errors.Is(err, provider.ErrBadRequest) {
			s.judgeFault.Store(&failure)
		}
	}
	return failure
}

package locate_test

import (
	"encoding/json"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestATrainingChatIsTheRequestAndAReplyThatFindsTheFault(t *testing.T) {
	index := build(t, shop)
	for _, mode := range []locate.Mode{locate.Extract, locate.Rerank} {
		l := locate.Locator{Mode: mode, PromptTokens: 900}
		prompt, reply, err := l.TrainingChat(index, vague, index.Definitions("round_half_even"))
		model := providertest.New(reply)
		l.Provider = model
		found := find(t, l, index, vague)
		if err != nil || !json.Valid([]byte(reply)) || model.Requests()[0].Messages[0].Text != prompt || found.Symbols[0].Name != "round_half_even" {
			t.Errorf("%s: the reply %s gave %v and\n%s", mode, reply, err, found)
		}
	}
	if _, reply, err := (locate.Locator{Mode: locate.Rerank, Candidates: 2}).TrainingChat(index, vague, index.Definitions("lock")); reply != "" || err != nil {
		t.Errorf("a fault that is no candidate gave %q, %v", reply, err)
	}
	if _, _, err := (locate.Locator{}).TrainingChat(index, vague, nil); err == nil {
		t.Error("a mode without a model has a chat")
	}
}

func TestRepliesAreHeldToASchemaAndMarkedIfUnusable(t *testing.T) {
	index := build(t, map[string]string{"a.py": "def names(): pass\ndef shop(): pass\ndef cent(): pass\n"})
	for _, free := range []bool{false, true} {
		model := providertest.New(`{"names": ["missing"]}`, `{"candidates": [2]}`) // the field's name is no symbol's
		found := find(t, locate.Locator{Mode: locate.ExtractRerank, Provider: model, NoSchema: free}, index, vague)
		for _, req := range model.Requests() {
			if json.Valid(req.Schema) == free {
				t.Errorf("NoSchema = %v sent the schema %s", free, req.Schema)
			}
		}
		if found.Fallbacks != 1 || found.Steps[0].Outcome != agent.OutcomeUnusable || found.Steps[1].Outcome != agent.OutcomeOK {
			t.Errorf("got %d fallbacks in %+v", found.Fallbacks, found.Steps)
		}
	}
}

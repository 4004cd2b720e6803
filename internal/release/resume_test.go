package release

import (
	"context"
	"encoding/json"
	"os"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/durable"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func TestTrajectoryVersion3(t *testing.T) {
	var result agent.Result
	testenv.Check(t, json.Unmarshal(read(t, "trajectory-3.json"), &result))
	whole(t, "trajectory-3.json", result)
}

// The sample holds that trajectory, in which a sub-agent's refund waits after three mails
// in two steps of Python, and a yes. To resume it takes the digests and the ids of then.
func TestConversationVersion1(t *testing.T) { resumeConversation(t, "conversation-1") }
func TestConversationVersion2(t *testing.T) { resumeConversation(t, "conversation-2") }

func resumeConversation(t *testing.T, sample string) {
	dir := t.TempDir()
	testenv.Check(t, os.CopyFS(dir, os.DirFS("testdata/"+sample)))
	box, err := rlimit.Open(t.Context(), sandbox.Config{})
	testenv.Check(t, err)
	defer box.Close()
	c, err := durable.Open(t.Context(), dir, box)
	testenv.Check(t, err)
	defer c.Close()

	type args struct {
		What string `json:"what"`
	}
	var made []string
	effect := func(ctx context.Context, _ args) (string, error) {
		call, _ := agent.CallFrom(ctx)
		made = append(made, call.ID)
		return "", nil
	}
	mail, pending := agent.NewTool("mail", "", effect), "call_f0a2f2109ced3cb0b1eb051e9ef260be"
	clerk := agent.Runner{Provider: providertest.New("paid"), Native: true, Chat: true, Tools: []agent.Tool{mail, agent.NewTool("refund", "", effect)}}
	runner := agent.Runner{Provider: providertest.New(), Tools: []agent.Tool{mail, agent.AsTool("clerk", "", clerk)}}
	for e := range c.Events(t.Context(), runner, agent.Task{}) {
		testenv.Check(t, e.Err)
	}
	if got := c.Result().Answer.String(); got != "mailed a, mailed b, paid" || len(made) != 1 || made[0] != pending {
		t.Errorf("the answer is %q after the calls %v, where %s was pending", got, made, pending)
	}
}

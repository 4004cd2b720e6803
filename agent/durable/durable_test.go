package durable_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/durable"
	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func open(t *testing.T, dir string) (*durable.Conversation, sandbox.Sandbox) {
	t.Helper()
	box, err := rlimit.Open(t.Context(), sandbox.Config{})
	testenv.Check(t, err)
	t.Cleanup(func() { box.Close() })
	c, err := durable.Open(t.Context(), dir, box)
	testenv.Check(t, err)
	t.Cleanup(func() { c.Close() })
	return c, box
}

// payer returns a runner whose tool pay needs approval, and counts into paid.
func payer(model provider.Provider, paid *int) agent.Runner {
	return agent.Runner{Provider: model, Chat: true, Tools: []agent.Tool{agent.NewTool("pay", "", func(ctx context.Context, _ struct{}) (int, error) {
		if call, _ := agent.CallFrom(ctx); !call.Approved {
			return 0, agent.Suspend("")
		}
		*paid++
		return *paid, nil
	})}}
}

func say(ctx context.Context, t *testing.T, c *durable.Conversation, r agent.Runner, prompt string, want agent.Stop) (end agent.Event) {
	t.Helper()
	for e := range c.Events(ctx, r, agent.Task{Prompt: prompt}) {
		end = e
	}
	if end.Result.Stop != want {
		t.Fatalf("stop %q with %v, want %q", end.Result.Stop, end.Err, want)
	}
	return end
}

func TestADecisionLastsUntilItIsActedOn(t *testing.T) {
	dir, paid := t.TempDir(), 0
	r := payer(providertest.New(maintest.Step("pay()"), "Paid."), &paid)
	c, _ := open(t, dir)
	yes := agent.Decision{ID: say(t.Context(), t, c, r, "Pay.", agent.StopSuspended).Result.Pending[0].ID, Allow: true}
	say(t.Context(), t, c, r, "", agent.StopSuspended)
	testenv.Check(t, c.Decide(yes))
	if err := c.Decide(agent.Decision{ID: yes.ID}); !errors.Is(err, durable.ErrNotPending) {
		t.Errorf("a second decision: %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	say(ended, t, c, r, "", agent.StopCanceled)
	say(ended, t, c, r, "Never mind.", agent.StopCanceled)
	say(t.Context(), t, c, agent.Runner{Provider: r.Provider}, "", agent.StopInvalid)
	paused := r
	paused.Hooks.BeforeStep = func(context.Context, agent.Step) (context.Context, error) { return nil, agent.Suspend("draining") }
	say(t.Context(), t, c, paused, "", agent.StopSuspended)
	if err := c.Decide(agent.Decision{ID: yes.ID}); !errors.Is(err, durable.ErrNotPending) {
		t.Errorf("a second decision, after a pause: %v", err)
	}
	c.Close()

	c, _ = open(t, dir)
	say(t.Context(), t, c, r, "", agent.StopAnswer)
	if err := c.Decide(yes); paid != 1 || !errors.Is(err, durable.ErrNotPending) {
		t.Error(paid, err)
	}
}

func TestAMessageDropsWhatIsPending(t *testing.T) {
	paid := 0
	r := payer(providertest.New(maintest.Step("pay()"), "All right."), &paid)
	c, _ := open(t, t.TempDir())
	id := say(t.Context(), t, c, r, "Pay.", agent.StopSuspended).Result.Pending[0].ID
	say(t.Context(), t, c, r, "Never mind.", agent.StopAnswer)
	if err := c.Decide(agent.Decision{ID: id, Allow: true}); !errors.Is(err, durable.ErrNotPending) || paid > 0 || len(c.Result().History()) != 2 {
		t.Error(err, paid, c.Result())
	}
}

func TestOneUserAtATime(t *testing.T) {
	dir := t.TempDir()
	c, _ := open(t, dir)
	if _, err := durable.Open(t.Context(), dir, nil); !errors.Is(err, durable.ErrInUse) {
		t.Error(err)
	}
	r := payer(providertest.New(maintest.Step("print(1)")), nil)
	for e := range c.Events(t.Context(), r, agent.Task{Prompt: "Hi."}) {
		if e.Kind == agent.EventStep {
			if end := say(t.Context(), t, c, r, "Hi again.", agent.StopInvalid); !errors.Is(end.Err, durable.ErrInUse) {
				t.Error(end.Err)
			}
			break
		}
	}
	if result := c.Result(); result.Stop != agent.StopCanceled || len(result.Steps) != 1 {
		t.Errorf("after the loop was left: %+v", result)
	}
	c.Close()
	say(t.Context(), t, c, r, "Hi.", agent.StopInvalid)
}

func TestAFolderThatCannotBeReadIsLeftAlone(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 3}`: "upgrade", `{"version": 1, "files": "../.."}`: "not a conversation's", `{"version": 1, "resu`: "unexpected end", `[]`: "cannot unmarshal",
	} {
		dir := t.TempDir()
		file := filepath.Join(dir, "conversation.json")
		testenv.Check(t, os.WriteFile(file, []byte(text), 0o600))
		_, err := durable.Open(t.Context(), dir, nil)
		if after, _ := os.ReadFile(file); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), dir) || string(after) != text {
			t.Errorf("%s: %v, and then %s", text, err, after)
		}
	}
}

func TestARunStopsIfItCannotBeSaved(t *testing.T) {
	dir := t.TempDir()
	c, _ := open(t, dir)
	file := filepath.Join(dir, "conversation.json")
	testenv.Check(t, errors.Join(os.Remove(file), os.Mkdir(file, 0o700)))
	end := say(t.Context(), t, c, payer(providertest.New(maintest.Step("1"), "Done."), nil), "Hi.", agent.StopAborted)
	if !strings.Contains(end.Err.Error(), "saving "+dir) || len(end.Result.Steps) > 0 {
		t.Error(end.Err, end.Result)
	}
}

func TestAMessageAfterAYesTellsTheModelOfIt(t *testing.T) {
	model := providertest.New(maintest.Step("pay()"), "I will check.")
	c, _ := open(t, t.TempDir())
	yes := agent.Decision{ID: say(t.Context(), t, c, payer(model, nil), "Pay.", agent.StopSuspended).Result.Pending[0].ID, Allow: true}
	for e := range c.Events(t.Context(), payer(model, nil), agent.Task{Decisions: []agent.Decision{yes}}) {
		if e.Err == nil || !strings.Contains(e.Err.Error(), "call Decide") {
			t.Errorf("a task with decisions: %v", e.Err)
		}
	}
	testenv.Check(t, c.Decide(yes))
	if pending := c.Result().Pending; len(pending) > 0 {
		t.Errorf("%v is still pending", pending)
	}
	end := say(t.Context(), t, c, payer(model, nil), "Any news?", agent.StopAnswer)
	if read := end.Result.Earlier[0].Observation(); !strings.Contains(read, "pay() was approved") {
		t.Errorf("the model has read %q", read)
	}
}

func TestARunUnderWayDoesNotShowTheLastAnswer(t *testing.T) {
	c, _ := open(t, t.TempDir())
	r := payer(providertest.New("Hello.", "Goodbye."), nil)
	say(t.Context(), t, c, r, "Hi.", agent.StopAnswer)
	var during agent.Result
	r.Hooks.BeforeAction = func(context.Context, agent.Step) error {
		during = c.Result()
		return nil
	}
	say(t.Context(), t, c, r, "Bye.", agent.StopAnswer)
	if during.Stop != agent.StopCanceled || during.Answer != nil || len(during.History()) != 1 {
		t.Errorf("%+v", during)
	}
}

func TestAnAnsweredRunIsNotResumed(t *testing.T) {
	paid := 0
	r := payer(providertest.New("Hello.", "Goodbye."), &paid)
	c, _ := open(t, t.TempDir())
	say(t.Context(), t, c, r, "Hi.", agent.StopAnswer)
	say(t.Context(), t, c, r, "", agent.StopInvalid)
	if got := c.Result().Answer.String(); got != "Hello." {
		t.Errorf("the stored answer is %q", got)
	}
	if got := say(t.Context(), t, c, r, "Bye.", agent.StopAnswer).Result.Answer.String(); got != "Goodbye." {
		t.Errorf("the next answer is %q", got)
	}
}

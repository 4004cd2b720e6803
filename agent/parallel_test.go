package agent_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/test/testimage"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A gauge counts the calls that overlap.
type gauge struct {
	mu        sync.Mutex
	now, most int
}

func (g *gauge) enter() (leave func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now++
	g.most = max(g.most, g.now)
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.now--
	}
}

type what struct {
	What string `json:"what"`
}

func TestListedCallsOverlapUpToTheBoundAndKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g gauge
		nap := func(_ context.Context, in what) (agent.Report, error) {
			defer g.enter()()
			d, err := time.ParseDuration(in.What)
			time.Sleep(d)
			return agent.Report{Text: in.What, Images: []provider.Image{testimage.New(in.What+".png", 8, 8)}}, err
		}
		model := answer(providertest.New().Then(calls("each 4s", "each 3s", "each 2s", "alone 10s", "each 1s")))
		tools := []agent.Tool{agent.Parallel(agent.NewTool("each", "", nap)), agent.NewTool("alone", "", nap)}
		result := run(t, agent.Runner{Provider: model, Native: true, Tools: tools, Limits: agent.Limits{ParallelTools: 2}}, task, agent.StopAnswer)
		if took := result.Steps[0].Duration; g.most != 2 || took != 16*time.Second {
			t.Errorf("%d at once, in %v", g.most, took)
		}
		for i, want := range []string{"4s", "3s", "2s", "10s", "1s"} {
			if m := model.Requests()[1].Messages[3+i]; !strings.HasPrefix(m.Text, want) || len(m.Images) != 1 || m.Images[0].Name != want+".png" {
				t.Errorf("result %d is %q", i, m.Text)
			}
		}
	})
}

func TestPythonsCallsOverlapUpToTheBound(t *testing.T) {
	box := open(t, sandbox.Config{})
	for _, code := range []string{
		"import asyncio\nfinal_answer(''.join(await asyncio.gather(*[%s(c) for c in 'abcdef'])))",
		"from concurrent.futures import ThreadPoolExecutor\nfinal_answer(''.join(ThreadPoolExecutor(6).map(%s, 'abcdef')))",
	} {
		for name, want := range map[string]int{"each": 3, "alone": 1} {
			var g, hooks gauge
			meet := make(chan bool)
			var first sync.Once
			echo := func(ctx context.Context, in what) (string, error) {
				defer g.enter()()
				g.mu.Lock()
				if g.now == want {
					first.Do(func() { close(meet) })
				}
				g.mu.Unlock()
				select {
				case <-meet:
				case <-ctx.Done():
				}
				time.Sleep(5 * time.Millisecond) // in which a call past the bound would show
				return in.What, nil
			}
			r := agent.Runner{
				Provider: providertest.New(py(fmt.Sprintf(code, name))), Executor: box, Limits: agent.Limits{ParallelTools: 3, Time: time.Minute},
				Tools: []agent.Tool{agent.Parallel(agent.NewTool("each", "", echo)), agent.NewTool("alone", "", echo)},
			}
			r.Hooks.AfterTool = func(context.Context, agent.ToolUse) {
				defer hooks.enter()()
				time.Sleep(time.Millisecond)
			}
			if result := run(t, r, task, agent.StopAnswer); result.Answer.String() != "abcdef" || g.most != want || hooks.most != 1 || len(result.Steps[0].Tools) != 7 {
				t.Errorf("%s: %s, with %d calls and %d hooks at once", fmt.Sprintf(code, name), result.Answer, g.most, hooks.most)
			}
		}
	}
}

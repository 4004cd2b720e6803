// Package mbppscript is a scripted model for MBPP, for tests and for timing
// agents. It knows the reference solutions, so its score means nothing.
package mbppscript

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/pytext"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/provider"
)

// A Task is a row of sanitized MBPP.
type Task struct {
	ID      int      `json:"task_id"`
	Prompt  string   `json:"prompt"`
	Code    string   `json:"code"`
	Imports []string `json:"test_imports"`
	Tests   []string `json:"test_list"`
}

// Load returns the test split of sanitized MBPP from a file or a URL.
func Load(ctx context.Context, source string) (tasks []Task, err error) {
	rows, err := records.Load(ctx, source, nil)
	for _, row := range rows {
		t := Task{Prompt: row.String("prompt"), Code: row.String("code"), Imports: row.Strings("test_imports"), Tests: row.Strings("test_list")}
		row.Require("prompt", "code", "test_list")
		if row.Err() != nil {
			return nil, row.Err()
		}
		t.ID, _ = strconv.Atoi(row.ID("task_id")) // an id that is no number is in no split
		if 11 <= t.ID && t.ID <= 510 && len(t.Tests) > 0 {
			tasks = append(tasks, t)
		}
	}
	return tasks, err
}

func (t Task) lastTest() string { return strings.TrimSpace(t.Tests[len(t.Tests)-1]) }

// Trial returns Python that defines the task's Code and tries it on one test.
func (t Task) Trial() string {
	return strings.Join(slices.Concat(t.Imports, []string{t.Code, t.lastTest(), `print("passed")`}), "\n")
}

// Python returns the replies of a model that writes Python: one that tries the
// task's Code, and one that hands it in.
func Python(t Task) []string {
	return []string{
		fmt.Sprintf("Thought: I will try it.\n```python\nsource = %s\n%s\n```", pytext.Literal(agent.Text(t.Code)), t.Trial()),
		"Thought: It is done.\n```python\nfinal_answer(source)\n```",
	}
}

// Find returns the task that a request is about, and the number of the model's
// replies so far.
func Find(tasks []Task, req provider.Request) (task Task, turn int, err error) {
	var asked string
	for _, m := range req.Messages {
		if m.Role == provider.RoleAssistant {
			turn++
		} else if m.Role == provider.RoleUser && asked == "" {
			asked = m.Text
		}
	}
	for _, t := range tasks {
		if strings.Contains(asked, t.lastTest()) && strings.Contains(asked, strings.TrimSpace(t.Prompt)) {
			return t, turn, nil
		}
	}
	return task, turn, errors.New("mbppscript: the request is about no known task")
}

// Model returns a provider that gives each task its replies in order, and the
// last one from then on.
func Model(tasks []Task, replies func(Task) []string) provider.Provider {
	return provider.Func(func(_ context.Context, req provider.Request) (provider.Reply, error) {
		task, turn, err := Find(tasks, req)
		if err != nil {
			return provider.Reply{}, err
		}
		script := replies(task)
		return provider.Reply{
			Message: provider.Message{Role: provider.RoleAssistant, Text: script[min(turn, len(script)-1)]},
			Finish:  provider.FinishStop, Usage: provider.Usage{Input: 100, Output: 20}, Origin: provider.OriginScript,
		}, nil
	})
}

package locbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/internal/textfile"
	"github.com/agentsmith/agentsmith/provider"
)

// chatsVersion is the version of a line of train.jsonl and test.jsonl.
const chatsVersion = 1

// ChatOptions configure [WriteChats].
type ChatOptions struct {
	Options
	// HoldOut names the repositories, as owner/name, that are kept out of training. The
	// default is the smallest ones that together have a fifth of the tasks.
	HoldOut []string
	// PromptTokens is [locate.Locator.PromptTokens]. A model works best at the size
	// at which it was trained.
	PromptTokens int
	// OnTask, if set, is called after each task.
	OnTask func(done, all int)
}

// A Split says what [WriteChats] has written.
type Split struct {
	// HeldOut lists the repositories that were kept out of training, and TestTasks counts their tasks.
	HeldOut   []string
	TestTasks int
	// Train and Test count the chats, and Unused the tasks without one, whose fixes change no existing function.
	Train, Test, Unused int
}

// WriteChats turns the tasks of source, which are read as by [Load], into chats that teach
// a model the modes [locate.Extract] and [locate.Rerank]. It writes three files in dir:
// train.jsonl, and for the held-out repositories test.jsonl and their rows, test-tasks.jsonl.
//
// The split is by repository, since two tasks of one share their code and often their fault.
func WriteChats(ctx context.Context, dir, source string, o ChatOptions) (Split, error) {
	tasks, err := loadTasks(ctx, source, o.Gold)
	if err != nil {
		return Split{}, err
	}
	held, err := holdOut(tasks, o.HoldOut)
	if err != nil {
		return Split{}, fmt.Errorf("locbench: %w", err)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return Split{}, err
	}
	s := &suite{repos: o.Repos}
	var train, test, testTasks []any
	unused := 0
	for i, t := range tasks {
		chats, err := s.chats(ctx, t, o.PromptTokens)
		if err != nil {
			return Split{}, fmt.Errorf("%s: %w", t.ID, err)
		}
		if slices.Contains(held, t.group()) {
			test, testTasks = append(test, chats...), append(testTasks, t.row)
		} else {
			train = append(train, chats...)
		}
		if len(chats) == 0 {
			unused++
		}
		if o.OnTask != nil {
			o.OnTask(i+1, len(tasks))
		}
	}
	if len(train) == 0 {
		return Split{}, errors.New("locbench: no fix among the tasks for training changes an existing function")
	}
	return Split{held, len(testTasks), len(train), len(test), unused}, errors.Join(
		writeLines(dir, "train.jsonl", train), writeLines(dir, "test.jsonl", test), writeLines(dir, "test-tasks.jsonl", testTasks))
}

// group names the task's repository, in which forges ignore case.
func (t *task) group() string { return strings.ToLower(t.Repo) }

// holdOut returns the groups that are not for training: those named, or else the smallest.
func holdOut(tasks []*task, named []string) (held []string, err error) {
	sizes := lo.CountValuesBy(tasks, (*task).group)
	groups := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(sizes[a]-sizes[b], strings.Compare(a, b)) })
	if len(groups) < 2 {
		return nil, errors.New("a split by repository needs the tasks of two repositories or more")
	}
	for _, name := range named {
		group := strings.ToLower(strings.TrimSpace(name))
		if sizes[group] == 0 {
			return nil, fmt.Errorf("no task is of the repository %q: they are of %s", name, strings.Join(groups, ", "))
		}
		held = append(held, group)
	}
	for i, count := 0, 0; len(named) == 0 && 5*count < len(tasks) && i < len(groups)-1; i++ {
		held, count = append(held, groups[i]), count+sizes[groups[i]]
	}
	held = slices.Compact(slices.Sorted(slices.Values(held)))
	if len(held) == len(groups) {
		return nil, errors.New("every repository is held out, which leaves none for training")
	}
	return held, nil
}

// chats returns a line for each mode in which the task has a right reply.
func (s *suite) chats(ctx context.Context, t *task, promptTokens int) (lines []any, err error) {
	index, err := s.indexOf(ctx, t)
	if err != nil {
		return nil, err
	}
	gold, err := s.gold(ctx, t)
	if err != nil {
		return nil, err
	}
	var fault []locate.Symbol
	for _, file := range distinct(gold.Files) {
		for _, symbol := range index.Symbols(file) {
			// A class stands for its constructor in the gold, and either is a hit.
			if hit(gold.Functions, []string{symbol.Path + ":" + symbol.Name}, 1) == 1 && len(gold.Functions) > 0 {
				fault = append(fault, symbol)
			}
		}
	}
	for _, mode := range []locate.Mode{locate.Extract, locate.Rerank} {
		prompt, reply, err := locate.Locator{Mode: mode, PromptTokens: promptTokens}.TrainingChat(index, t.Statement, fault)
		if err != nil {
			return nil, err
		}
		if reply != "" {
			lines = append(lines, map[string]any{
				"messages": []map[string]any{{"role": provider.RoleUser, "content": prompt}, {"role": provider.RoleAssistant, "content": reply}},
				"metadata": map[string]any{"version": chatsVersion, "task_id": t.ID, "repo": t.Repo, "mode": mode},
			})
		}
	}
	return lines, nil
}

func writeLines(dir, name string, lines []any) error {
	var text []byte
	for _, line := range lines {
		data, err := textfile.Marshal(line)
		if err != nil {
			return err
		}
		text = append(append(text, data...), '\n')
	}
	return textfile.Write(filepath.Join(dir, name), text)
}

package provider_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

// texts asks p each question, and returns the replies or the errors.
func texts(t *testing.T, p provider.Provider, questions ...string) (got []string) {
	for _, q := range questions {
		reply, err := p.Complete(t.Context(), ask(q))
		if errors.Is(err, provider.ErrNotRecorded) {
			reply.Message.Text = "not recorded"
		} else if err != nil {
			t.Fatal(err)
		}
		got = append(got, reply.Message.Text)
	}
	return got
}

func TestRecordAndReplay(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "run.jsonl")
	texts(t, must(provider.OpenRecording(path)).Record("m", providertest.New("a1", "b1", "a2")), "a", "b", "a")

	r := must(provider.LoadRecording(path))
	equal(t, "by request", texts(t, r.Replay("m"), "b", "a", "a", "a", "c"), []string{"b1", "a1", "a2", "a2", "not recorded"})
	equal(t, "another model", texts(t, r.Replay("n"), "a"), []string{"not recorded"})
	equal(t, "in order", texts(t, r.InOrder(), "x", "y", "z", "z"), []string{"a1", "b1", "a2", "not recorded"})
}

func TestCacheGivesTheSameReplyLabelled(t *testing.T) {
	live := provider.Reply{
		Message: provider.Message{Role: provider.RoleAssistant, Text: "<a>", State: json.RawMessage(`{"s":1}`),
			Calls: []provider.Call{{ID: "1", Name: "f", Args: json.RawMessage(`{"x":"a<b"}`)}}},
		Finish: provider.FinishCalls, Usage: provider.Usage{Input: 1, Dollars: new(0.5)}, Attempts: 2, Waited: 3,
	}
	path := file(t, "")
	equal(t, "first", must(must(provider.OpenRecording(path)).Cache("m", giving(live, nil)).Complete(t.Context(), ask("a"))), live)

	cache, req, shown := must(provider.OpenRecording(path)).Cache("m", giving(provider.Reply{}, provider.ErrQuota)), ask("a"), ""
	req.OnDelta = func(d provider.Delta) { shown += d.Text }
	live.Origin, live.Waited = provider.OriginReplay, 0
	equal(t, "second", must(cache.Complete(t.Context(), req)), live)
	equal(t, "shown", shown, "<a>")

	req.Sampling.Seed = new(int64(1))
	for range 2 {
		if _, err := cache.Complete(t.Context(), req); !errors.Is(err, provider.ErrQuota) {
			t.Errorf("with another seed: %v", err)
		}
	}
}

func TestConcurrentRecordingLosesNothing(t *testing.T) {
	path := file(t, "")
	var wg sync.WaitGroup
	for range 2 { // as two processes would
		cache := must(provider.OpenRecording(path)).Record("m", giving(provider.Reply{}, nil))
		for i := range 25 {
			wg.Go(func() { must(cache.Complete(t.Context(), ask(fmt.Sprint(i)))) })
		}
	}
	wg.Wait()
	got := texts(t, must(provider.LoadRecording(path)).InOrder(), make([]string, 51)...)
	equal(t, "the last two", got[49:], []string{"", "not recorded"})
}

const line = `{"version":1,"key":"k","reply":{"message":{"text":"old"}}}`

func TestRecordingGoesOnAfterACrashOrAnEditor(t *testing.T) {
	utf16 := "\xff\xfe" + strings.Join(strings.Split(line+"\r\n", ""), "\x00") + "\x00"
	for _, content := range []string{line, line + "\n" + line[:40], line + "\n" + line[:5], line + "\n" + line[:20] + "€"[:2], "\ufeff\r\n" + line + "\r\n\r\n", utf16, strings.ReplaceAll(line, ",", ",\n  ")} {
		path := file(t, content)
		r := must(provider.OpenRecording(path))
		equal(t, "after opening", string(must(os.ReadFile(path))), content)
		texts(t, r.Record("m", providertest.New("new")), "a")
		equal(t, content, texts(t, must(provider.LoadRecording(path)).InOrder(), "", "", ""), []string{"old", "new", "not recorded"})
	}
}

func TestOtherFilesAreRefusedUntouched(t *testing.T) {
	for content, want := range map[string]string{
		line + "\n" + `{"version":2,"key":{}}`:           "file:2: the recording has version 2",
		`{"task_id": 1}`:                                 "not a recording",
		`{"task_id": "cu`:                                "file:1",
		line[:40] + "\n" + line:                          "file:1",
		`{"version":1,"reply":{"message":{"text":[1]}}}`: `field "reply"`,
		line + "]": "stray",
		"notes":    "file:1",
	} {
		path := file(t, content)
		if _, err := provider.OpenRecording(path); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
		equal(t, "content", string(must(os.ReadFile(path))), content)
	}
	if _, err := provider.LoadRecording(filepath.Join(t.TempDir(), "none")); !errors.Is(err, os.ErrNotExist) {
		t.Error(err)
	}
}

func TestReplyThatCannotBeRecordedIsKept(t *testing.T) {
	path := file(t, "")
	r := must(provider.OpenRecording(path))
	if err := errors.Join(os.Remove(path), os.Mkdir(path, 0o700)); err != nil {
		t.Fatal(err)
	}
	if reply := must(r.Record("m", providertest.New("kept")).Complete(t.Context(), ask("a"))); reply.Message.Text != "kept" || len(reply.Warnings) != 1 {
		t.Errorf("%+v", reply)
	}
}

func TestRecordingOnAFullDiskHasNoGap(t *testing.T) {
	dir := testenv.FullDisk(t)
	recording, err := provider.OpenRecording(dir + "/replies")
	if err != nil {
		t.Fatal(err)
	}
	model := recording.Record("m", providertest.New("one", "two"))
	if reply, err := model.Complete(t.Context(), provider.Request{}); err != nil || len(reply.Warnings) != 1 || !errors.Is(recording.Flush(), syscall.ENOSPC) {
		t.Fatalf("%+v, %v; Flush = %v", reply, err, recording.Flush())
	}
	if err := os.Remove(dir + "/filler"); err != nil {
		t.Fatal(err)
	}
	if _, err := model.Complete(t.Context(), provider.Request{}); err != nil || recording.Flush() != nil {
		t.Fatal(err, recording.Flush())
	}
	if data, _ := os.ReadFile(dir + "/replies"); !regexp.MustCompile(`^.*"one".*\n.*"two".*\n$`).Match(data) {
		t.Errorf("the file holds %s", data)
	}
}

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/mcp"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

// A world is what outlasts the service: its data, its model, a mailer that is an MCP
// server, and the reports that all its processes have posted.
type world struct {
	flags  []string
	mailed atomic.Int64
	posted *os.File
}

func newWorld(t *testing.T, model provider.Provider) *world {
	w := new(world)
	mail := agent.NewTool("send_mail", "", func(context.Context, struct{}) (int64, error) { return w.mailed.Add(1), nil })
	server := mcp.Server{Tools: []agent.Tool{mail}}
	listener, err := server.Listen(":0")
	testenv.Check(t, err)
	go func() { _ = server.Serve(t.Context(), listener) }()
	w.flags = append(maintest.Model(t, model), "--port", "0", "--data", t.TempDir(), "--mcp-server", fmt.Sprintf("http://%s/mcp", listener.Addr()))
	w.posted, err = os.Create(filepath.Join(t.TempDir(), "posted"))
	testenv.Check(t, err)
	t.Cleanup(func() { w.posted.Close() })
	return w
}

// start starts a process of the service, which end ends with a signal.
func (w *world) start(t *testing.T) (base string, end func(os.Signal)) {
	cmd := maintest.Command(t, w.flags...)
	cmd.Stdout, cmd.Env = w.posted, append(cmd.Env, "TMPDIR="+t.TempDir())
	log, err := cmd.StderrPipe()
	testenv.Check(t, err)
	testenv.Check(t, cmd.Start())
	end = func(signal os.Signal) {
		_ = cmd.Process.Signal(signal) // it may have ended already
		_ = cmd.Wait()
	}
	t.Cleanup(func() { end(os.Interrupt) })
	first, _ := bufio.NewReader(log).ReadString('\n')
	base, ok := strings.CutPrefix(strings.TrimSpace(first), "Serving at ")
	if !ok {
		t.Fatalf("the service said %q", first)
	}
	return base, end
}

func (w *world) check(t *testing.T, mailed int64, posted string) {
	t.Helper()
	got, err := os.ReadFile(w.posted.Name())
	if err != nil || string(got) != posted || w.mailed.Load() != mailed {
		t.Errorf("%d mails and the reports %q, %v; want %d and %q", w.mailed.Load(), got, err, mailed, posted)
	}
}

// await returns the state of a conversation once it has that stop.
func await(t *testing.T, url, stop string) event {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if e := next(t, json.NewDecoder(send(t, "GET", url, "", 200).Body), "end"); e.Stop == stop {
			return e
		} else if time.Now().After(deadline) {
			t.Fatalf("the conversation stays at %+v", e)
		}
	}
}

func TestEveryEffectHappensOnceAcrossARestart(t *testing.T) {
	for _, signal := range []os.Signal{os.Kill, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			model := providertest.New("Hello.",
				maintest.Step("total = sum(map(int, open('units').read().split()))\nfirst = send_mail()\nprint('a', file=open('log', 'a'), flush=True)"),
				maintest.Step("second = send_mail()\nprint('b', file=open('log', 'a'), flush=True)\npost_report('Units', f'{total} {first} {second}')\nprint(send_mail())"),
				"Posted.", "You are welcome.")
			w := newWorld(t, model)
			base, end := w.start(t)
			id := strings.TrimPrefix(create(t, base), base)
			_, _ = io.Copy(io.Discard, send(t, "POST", base+id+"/messages", `{"prompt": "Hi."}`, 200).Body)
			send(t, "PUT", base+id+"/files/units", "10 32", 204)
			events := say(t, base+id)
			next(t, events, "step")
			asked := next(t, events, "approval")
			end(signal)
			w.check(t, 2, "")

			base, end = w.start(t)
			if e := await(t, base+id, "suspended"); len(e.Pending) != 1 || e.Pending[0].ID != asked.ID {
				t.Errorf("pending after the restart: %+v", e.Pending)
			}
			send(t, "POST", base+id+"/messages", `{"prompt": "Meanwhile."}`, 409)
			send(t, "POST", base+id+"/approvals/"+asked.ID, `{"allow": true}`, 204)
			send(t, "POST", base+id+"/approvals/"+asked.ID, `{"allow": true}`, 404)
			if e := await(t, base+id, "answer"); string(e.Answer) != `"Posted."` {
				t.Errorf("the answer is %s", e.Answer)
			}
			end(signal)

			base, _ = w.start(t)
			send(t, "POST", base+id+"/approvals/"+asked.ID, `{"allow": true}`, 404)
			if log, _ := io.ReadAll(send(t, "GET", base+id+"/files/log", "", 200).Body); string(log) != "a\nb\n" {
				t.Errorf("the code has written %q", log)
			}
			next(t, say(t, base+id), "step")
			if got := model.Requests()[4].Messages; len(got) != 10 || got[1].Text != "Hi." {
				t.Errorf("the last request has lost a part of the conversation: %+v", got[1:])
			}
			w.check(t, 3, `{"title":"Units","text":"42 1 2"}`+"\n")
		})
	}
}

func TestAKillAfterTheApprovalRepeatsNothing(t *testing.T) {
	asked := make(chan bool)
	model := providertest.New(maintest.Step("post_report('a', 'b')\nsend_mail()")).
		Then(func(ctx context.Context, _ provider.Request) (provider.Reply, error) {
			close(asked)
			<-ctx.Done()
			return provider.Reply{}, ctx.Err()
		}).Say("Yes, both.")
	w := newWorld(t, model)
	base, end := w.start(t)
	id := strings.TrimPrefix(create(t, base), base)
	send(t, "POST", base+id+"/approvals/"+next(t, say(t, base+id), "approval").ID, `{"allow": true}`, 204)
	<-asked
	end(os.Kill)

	base, _ = w.start(t)
	await(t, base+id, "canceled")
	next(t, say(t, base+id), "step")
	w.check(t, 1, `{"title":"a","text":"b"}`+"\n")
}

func TestAKillWithinTheApprovedStepPostsOnce(t *testing.T) {
	// The step goes on once a file is there, which only the second process gets.
	w := newWorld(t, providertest.New(maintest.Step("import os, time\npost_report('a', 'b')\nwhile not os.path.exists('go'): time.sleep(0.02)"), "Done."))
	base, end := w.start(t)
	id := strings.TrimPrefix(create(t, base), base)
	send(t, "POST", base+id+"/approvals/"+next(t, say(t, base+id), "approval").ID, `{"allow": true}`, 204)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if info, _ := w.posted.Stat(); info.Size() > 0 {
			break
		}
	}
	end(os.Kill)

	base, _ = w.start(t)
	send(t, "PUT", base+id+"/files/go", "", 204)
	await(t, base+id, "answer")
	w.check(t, 0, `{"title":"a","text":"b"}`+"\n")
}

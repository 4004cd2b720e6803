package durable_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
)

func holds(t *testing.T, box sandbox.Sandbox, name, want string) {
	t.Helper()
	if got, err := sandbox.ReadFile(t.Context(), box, name, 100); string(got) != want || err != nil {
		t.Errorf("%s holds %q with %v, want %q", name, got, err, want)
	}
}

func TestARestartLosesNoFileAndChangesNoneTwice(t *testing.T) {
	const write = "import os\nos.mkdir('.out')\nwith open('.out/log', 'a') as f: f.write(x)\n"
	step := maintest.Step
	for name, model := range map[string]*providertest.Script{
		"in the step":              providertest.New("Hi.", step("x = '1'\n"+write+"pay()"), "Paid."),
		"in an earlier step":       providertest.New("Hi.", step("x = '1'\n"+write), step("pay()"), "Paid."),
		"an earlier step diverges": providertest.New(step("x = '1'"), "Hi.", step(write), step("pay()"), step("pay()"), "Paid."),
		"the step diverges":        providertest.New(step("x = '1'"), "Hi.", step(write+"pay()"), step("pay()"), "Paid."),
		"before a second approval": providertest.New("Hi.", step("x = '1'\n"+write+"pay()"), step("pay()"), "Paid."),
		"native":                   providertest.New("Hi.").Call("python", map[string]string{"code": "x = '1'\n" + write}).Call("pay", struct{}{}).Call("final_answer", map[string]string{"answer": "Paid."}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, paid, approved := t.TempDir(), 0, 0
			r := payer(model, &paid)
			r.Native = name == "native"
			c, box := open(t, dir)
			say(t.Context(), t, c, r, "Hi.", agent.StopAnswer)
			say(t.Context(), t, c, r, "Write and pay.", agent.StopSuspended)
			testenv.Check(t, c.WriteFile(t.Context(), "upload", []byte("2")))
			for ; c.Result().Stop == agent.StopSuspended; approved++ {
				c.Close()
				c, box = open(t, dir)
				holds(t, box, ".out/log", "1")
				testenv.Check(t, c.Decide(agent.Decision{ID: c.Result().Pending[0].ID, Allow: true}))
				for e := range c.Events(t.Context(), r, agent.Task{}) {
					if !errors.Is(e.Err, agent.ErrSuspended) {
						testenv.Check(t, e.Err)
					}
				}
			}
			holds(t, box, ".out/log", "1")
			holds(t, box, "upload", "2")
			if paid != approved {
				t.Errorf("%d payments for %d approvals", paid, approved)
			}
		})
	}
}

func TestAShutdownDuringAReplayLosesNothing(t *testing.T) {
	// The sandbox of the replay has a file that holds the code up.
	const write = "import os, time\nwith open('log', 'a') as f: f.write('1')\n" +
		"if os.path.exists(os.path.expanduser('~/hold')):\n    os.rename(os.path.expanduser('~/hold'), os.path.expanduser('~/held'))\n    time.sleep(60)\n" +
		"with open('log', 'a') as f: f.write('2')\n"
	for _, model := range []*providertest.Script{
		providertest.New(maintest.Step(write+"pay()"), "Paid."),
		providertest.New(maintest.Step(write), maintest.Step("pay()"), "Paid."),
	} {
		dir, paid := t.TempDir(), 0
		r := payer(model, &paid)
		c, _ := open(t, dir)
		id := say(t.Context(), t, c, r, "Pay.", agent.StopSuspended).Result.Pending[0].ID
		c.Close()

		c, box := open(t, dir)
		testenv.Check(t, sandbox.WriteFile(t.Context(), box, box.Info().Home+"/hold", nil))
		testenv.Check(t, c.Decide(agent.Decision{ID: id, Allow: true}))
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer cancel()
			_, _ = box.Run(ctx, sandbox.Command{Args: []string{"sh", "-c", "until [ -e ~/held ]; do sleep 0.01; done"}, Timeout: time.Minute})
		}()
		say(ctx, t, c, r, "", agent.StopCanceled)
		holds(t, box, "log", "12")
		say(t.Context(), t, c, r, "", agent.StopAnswer)
		holds(t, box, "log", "12")
		if paid != 1 {
			t.Errorf("%d payments", paid)
		}
	}
}

func TestFilesAreKeptAsTheRunLeftThem(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	c, _ := open(t, dir)
	testenv.Check(t, c.WriteFile(t.Context(), "in/a", []byte("1")))
	model := providertest.New(maintest.Step("import os\nos.rename('in/a', 'b')\nos.symlink('"+outside+"', 'link')"), "Moved.")
	say(t.Context(), t, c, payer(model, nil), "Move it.", agent.StopAnswer)
	for _, name := range []string{"link/x", "../x", filepath.Join(outside, "x")} {
		if err := c.WriteFile(t.Context(), name, nil); err == nil {
			t.Errorf("%s was written", name)
		}
	}
	c.Close()

	c, box := open(t, dir)
	moved, err := sandbox.ReadFile(t.Context(), box, "b", 10)
	_, gone := sandbox.ReadFile(t.Context(), box, "in/a", 10)
	copies, _ := filepath.Glob(filepath.Join(dir, "files-*"))
	leaked, _ := os.ReadDir(outside)
	if string(moved) != "1" || !errors.Is(gone, fs.ErrNotExist) || len(copies) != 1 || len(leaked) > 0 || c.Result().Answer.String() != "Moved." {
		t.Error(moved, err, gone, copies, leaked, c.Result())
	}
}

func TestAfterAReplayTheFilesAreThoseOfTheSuspension(t *testing.T) {
	dir, paid := t.TempDir(), 0
	r := payer(providertest.New(
		maintest.Step("import uuid\nfor name in 'random', 'upload':\n    with open(name, 'w') as f: f.write(uuid.uuid4().hex)"),
		maintest.Step("with open('log', 'a') as log:\n    for i in range(3):\n        print(i, end='', file=log, flush=i != 1)\n        pay()"), "Paid."), &paid)
	c, box := open(t, dir)
	say(t.Context(), t, c, r, "Pay.", agent.StopSuspended)
	random, err := sandbox.ReadFile(t.Context(), box, "random", 100)
	testenv.Check(t, errors.Join(err, c.WriteFile(t.Context(), "upload", []byte("the user's"))))
	for _, stop := range []agent.Stop{agent.StopSuspended, agent.StopSuspended, agent.StopAnswer} {
		c.Close()
		c, box = open(t, dir)
		testenv.Check(t, c.Decide(agent.Decision{ID: c.Result().Pending[0].ID, Allow: true}))
		say(t.Context(), t, c, r, "", stop)
	}
	holds(t, box, "random", string(random))
	holds(t, box, "upload", "the user's")
	holds(t, box, "log", "012")
}

func TestAReplayLeavesNoTraceInTheFiles(t *testing.T) {
	const diverges = "import time\nprint(time.time())"
	for name, codes := range map[string][]string{
		"moved":            {diverges, "import os\nos.renames('in/7', 'done/7')", "pay()", "pay()"},
		"another mode":     {diverges, "import os\nos.chmod('in/7', 0o755)", "pay()", "pay()"},
		"another name":     {"import time\nopen(f'-{time.time_ns()}', 'w').close()\npay()"},
		"read-only":        {"import os, time\nwith open('receipt', 'w') as f: f.write(str(time.time()))\nos.chmod('receipt', 0o444)\npay()"},
		"read and written": {diverges, "from pathlib import Path\np = Path('in/7')\nn = int(p.read_text()) - 1\np.write_text(str(n))\npay()\np.write_text(str(n))", "pay()"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var replies []string
			for _, code := range codes {
				replies = append(replies, maintest.Step(code))
			}
			dir, paid := t.TempDir(), 0
			r := payer(providertest.New(append(replies, "Paid.")...), &paid)
			c, box := open(t, dir)
			files := func() string {
				result, err := box.Run(t.Context(), sandbox.Command{Args: []string{"sh", "-c", `find . -type f -printf '%m ' -exec cksum {} \; | sort`}})
				testenv.Check(t, err)
				return result.Output
			}
			testenv.Check(t, c.WriteFile(t.Context(), "in/7", []byte("7")))
			id := say(t.Context(), t, c, r, "Pay.", agent.StopSuspended).Result.Pending[0].ID
			want := files()
			c.Close()
			c, box = open(t, dir)
			testenv.Check(t, c.Decide(agent.Decision{ID: id, Allow: true}))
			say(t.Context(), t, c, r, "", agent.StopAnswer)
			if got := files(); got != want || want == "" || paid != 1 {
				t.Errorf("after %d payments the files are\n%swant\n%s", paid, got, want)
			}
		})
	}
}

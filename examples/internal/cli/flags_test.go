package cli

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func Example() {
	p := New("Count.", []string{"--to", "-1"})
	to := p.Int("to", 3, "the last `NUMBER`")
	p.Parse(0)
	p.Require(*to > 0, "--to must be more than 0")
	fmt.Println(p.Check())
	// Output: --to must be more than 0
}

func TestAgentFlagsThatMakeNoSense(t *testing.T) {
	for _, args := range []string{
		"--temperature nan", "--temperature -1", "--max-cost inf", "--max-cost nan", "--timeout 0", "--max-iterations -1", "--replay a.jsonl",
	} {
		p := New("", strings.Fields("--model ollama:m "+args))
		agents := p.AgentFlags()
		p.Parse(0)
		agents.Runner()
		if err := p.Check(); !errors.As(err, new(usageError)) {
			t.Errorf("%s: %v", args, err)
		}
	}
}

func TestAKeyDoesNotGoIntoASandbox(t *testing.T) {
	t.Setenv("GROQ_API_KEY_2", "secret")
	p := New("", []string{"--env", "GROQ_API_KEY_2"})
	p.SandboxFlags()
	p.Parse(0)
	if err := p.Check(); !errors.As(err, new(usageError)) || strings.Contains(err.Error(), "secret") {
		t.Error(err)
	}
}

type closer func()

func (c closer) Close() error {
	c()
	return errors.New("dropped")
}

func TestNoStepIsTakenAfterAnError(t *testing.T) {
	var log []string
	open := func(name string, err error) func() (closer, error) {
		return func() (closer, error) {
			log = append(log, "open "+name)
			return func() { log = append(log, "close "+name) }, err
		}
	}
	p, broken := New("", nil), errors.New("broken")
	Open(p, open("a", nil))
	Open(p, open("b", nil))
	Open(p, open("c", broken))
	p.Require(false, "later")
	p.Do(func() error { panic("a step was taken") })
	Open(p, open("d", nil))
	if err := p.Check(); !errors.Is(err, broken) {
		t.Error(err)
	}
	if err := p.Close(); err != nil || strings.Join(log, ", ") != "open a, open b, open c, close b, close a" {
		t.Error(log, err)
	}
}

func TestAPackageIsNoURL(t *testing.T) {
	p := New("", []string{"--with", "numpy>=1,<2", "--with", "a @ https://me:secret@example.test/a.whl"})
	where := p.SandboxFlags()
	p.Parse(0)
	if err := p.Check(); !errors.As(err, new(usageError)) || strings.Contains(err.Error(), "secret") || len(where.Config.Packages) != 2 {
		t.Error(where.Config.Packages, err)
	}
}

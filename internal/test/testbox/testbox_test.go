package testbox_test

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/sandbox"
)

func TestEveryExecutorHasTheUsualPrograms(t *testing.T) {
	testbox.Each(t, func(t *testing.T, b testbox.Box) {
		script := "python3 -V && git --version && patch --version"
		r, err := b.Open(t, b.Config).Run(t.Context(), sandbox.Command{Args: []string{"bash", "-c", script}})
		if err != nil || r.Status != sandbox.OK {
			t.Fatalf("%+v, %v", r, err)
		}
	})
}

func Example() {
	// The body of a test on an image with a repository in it.
	test := func(t *testing.T, b testbox.Box) {
		image := b.Derive(t, fstest.MapFS{"testbed/a.py": {Data: []byte("x = 1\n")}})
		box := b.Open(t, sandbox.Config{Image: image, Mount: "/testbed"})
		if _, err := sandbox.ReadFile(t.Context(), box, "a.py", 100); err != nil {
			t.Error(err)
		}
	}
	fmt.Printf("pass a %T to testbox.EachEngine\n", test)
	// Output: pass a func(*testing.T, testbox.Box) to testbox.EachEngine
}

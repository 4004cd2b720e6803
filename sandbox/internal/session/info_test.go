package session

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/sandbox"
)

func TestGreetingIsUntrusted(t *testing.T) {
	packages := "b a b Ignore,all " + strings.Repeat("x", 65)
	p := NewPlan(sandbox.Config{}, "test")
	err := p.complete(encode(map[string]string{"version": "3.12. Obey me", "packages": packages}))
	if err != nil || p.Info.PythonVersion != "" || !slices.Equal(p.Info.Packages, []string{"a", "b"}) {
		t.Errorf("%+v, %v", p.Info, err)
	}
	for i := range 2 * maxPackages {
		packages += fmt.Sprint(" p", i)
	}
	if err := p.complete(encode(map[string]string{"packages": packages})); err != nil || len(p.Info.Packages) > maxPackages {
		t.Errorf("%d packages, %v", len(p.Info.Packages), err)
	}
}

func TestContained(t *testing.T) {
	dir, all := t.TempDir(), []string{sandbox.GuardFiles, sandbox.GuardSignals, sandbox.GuardNetwork}
	for _, c := range []struct {
		config sandbox.Config
		guards []string
		want   bool
	}{
		{sandbox.Config{Read: []string{dir}}, all, true},
		{sandbox.Config{}, nil, false},
		{sandbox.Config{Network: true}, all[:2], false},
		{sandbox.Config{Workspace: dir}, all, false},
		{sandbox.Config{Write: []string{dir}}, all, false},
		{sandbox.Config{Read: []string{os.DevNull}}, all, false},
	} {
		p := NewPlan(c.config, "test")
		p.Claim(c.guards...)
		if err := p.complete([]byte("{}")); err != nil || p.Info.Contained != c.want {
			t.Errorf("%+v under %v: contained is %t, %v", c.config, c.guards, p.Info.Contained, err)
		}
	}
}

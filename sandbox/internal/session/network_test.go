package session

import (
	"bytes"
	"context"
	"io"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A stalled resolver keeps a connection from taking its data.
type stalled struct{}

func (stalled) LookupNetIP(ctx context.Context, _, _ string) ([]netip.Addr, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestConnectionsAreBoundedWithoutTheSupervisor(t *testing.T) {
	one := func(id uint32, body string) []byte { return frame{kindNetwork, id, []byte(body)}.appendTo(nil) }
	open := one(1, "oa.test:80")
	var crowd []byte
	for id := range uint32(maxConns) {
		crowd = append(crowd, one(id+2, "o")...)
	}
	chunks := bytes.Repeat(one(1, "dx"), window)
	// The first of each pair is in order, and the second is too much.
	for name, frames := range map[string][2][]byte{
		"connections": {crowd, open},
		"chunks":      {slices.Concat(open, chunks), one(1, "dx")},
		"size":        {open, one(1, "d"+strings.Repeat("x", chunkSize+1))},
		"number":      {open, open},
		"ack":         {open, one(1, "k")},
		"empty":       {one(7, "k"), one(1, "")},
	} {
		synctest.Test(t, func(t *testing.T) {
			out, supervisor := io.Pipe()
			write := func(data []byte) { _, _ = supervisor.Write(data) }
			go write(frame{kindReady, 0, []byte("{}")}.appendTo(nil))
			c, _ := Normalize(sandbox.Config{AllowHosts: []string{"a.test"}, Resolver: stalled{}})
			stop := func(<-chan struct{}) error { return supervisor.Close() }
			s, err := Start(t.Context(), Transport{In: io.Discard, Out: out, Stderr: new(clip.Buffer), Stop: stop}, NewPlan(c, "scripted"))
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			for i, data := range frames {
				write(data)
				synctest.Wait()
				if err := s.broken(); (err != nil) != (i == 1) {
					t.Errorf("%s, part %d: %v", name, i+1, err)
				}
			}
		})
	}
}

func TestTrafficDuringAForkGoesToTheNextStep(t *testing.T) {
	c, _ := Normalize(sandbox.Config{AllowHosts: []string{"a.test"}})
	s := &Session{plan: NewPlan(c, "scripted"), jobs: map[uint32]*job{}, life: t.Context()}
	s.network = newNetwork(s)
	freeze := s.begin(t.Context(), kindFreeze, nil, 0)
	s.network.Reached("a.test:80")
	freeze.finish()

	var r sandbox.Result
	step := s.begin(t.Context(), kindExec, nil, 0)
	defer step.finish()
	if step.reportTraffic(&r); len(r.Hosts) != 1 {
		t.Errorf("hosts: %q", r.Hosts)
	}
}

func TestLoopbacksWithoutARouteGoThroughTheProxy(t *testing.T) {
	routes, env := planRoutes([]string{"127.0.0.2:8000", "127.0.0.1", "[::1]:8000", proxyAddress})
	if len(routes) != 2 || routes[proxyAddress] != "" || routes["127.0.0.2:8000"] == "" || !slices.Contains(env, "no_proxy=localhost,0.0.0.0") {
		t.Errorf("%v, %q", routes, env)
	}
}

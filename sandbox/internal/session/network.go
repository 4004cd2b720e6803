package session

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/proxy"
)

const (
	// proxyAddress is where code finds the proxy. Linux gives out no port this high by itself.
	proxyAddress = "127.0.0.1:61080"
	// maxRoutes bounds the supervisor's listeners.
	maxRoutes = 64
	// maxHosts bounds [sandbox.Result.Hosts], which a wildcard would not.
	maxHosts = 256
)

// checkHosts checks what a config says of the network.
func checkHosts(c sandbox.Config) error {
	if c.Network && len(c.AllowHosts) > 0 {
		return errors.New("sandbox: Network opens every host, and AllowHosts only some: choose one")
	}
	if _, err := proxy.Parse(c.AllowHosts); err != nil {
		return fmt.Errorf("sandbox: allowed hosts: %w", err)
	}
	return nil
}

// planRoutes returns the addresses at which the supervisor takes connections, each with
// its target or "" for the proxy, and the variables that lead programs there.
//
// Programs take a loopback address for their own machine's, and Go never asks a proxy
// for one. So an allowed one is served at that very address, where the supervisor can.
func planRoutes(entries []string) (routes map[string]string, env []string) {
	if len(entries) == 0 {
		return nil, nil
	}
	list, _ := proxy.Parse(entries) // Normalize has checked them
	routes = map[string]string{proxyAddress: ""}
	direct := []string{"localhost", "127.0.0.1", "::1", "0.0.0.0"}
	for _, a := range list.Loopbacks() {
		// A container may lack IPv6, and the supervisor has no capability for a low port.
		if a.Addr().Is4() && a.Port() >= 1024 && a != netip.MustParseAddrPort(proxyAddress) && len(routes) < maxRoutes {
			routes[a.String()] = a.String()
		} else {
			direct = slices.DeleteFunc(direct, func(host string) bool { return host == a.Addr().String() })
		}
	}
	const url = "http://" + proxyAddress
	for _, entry := range [][2]string{{"http_proxy", url}, {"https_proxy", url}, {"no_proxy", strings.Join(direct, ",")}} {
		env = append(env, entry[0]+"="+entry[1], strings.ToUpper(entry[0])+"="+entry[1]) // programs differ in which they read
	}
	return routes, append(env, "NODE_USE_ENV_PROXY=1")
}

// A network serves the connections of a sandbox that has allowed hosts. A nil one is
// that of any other sandbox.
type network struct {
	session *Session
	proxy   *proxy.Proxy
	serving sync.WaitGroup // a goroutine for each connection

	// The session's mutex guards these, and the traffic of each job.
	conns map[uint32]*conn
	idle  traffic // while no job ran
}

// traffic is what connections have come to, for a result.
type traffic struct{ hosts, notes []string }

func newNetwork(s *Session) *network {
	if len(s.plan.Config.AllowHosts) == 0 {
		return nil
	}
	n := &network{session: s, conns: map[uint32]*conn{}}
	n.proxy, _ = proxy.New(s.plan.Config, n) // Normalize has checked the list
	return n
}

// deliver takes a Network frame, and ends the session if an honest supervisor could
// not have sent it. It never waits.
func (n *network) deliver(s *Session, f frame) {
	if n == nil || len(f.body) == 0 || len(f.body) > 1+chunkSize || !n.admit(f.job, f.body[0], f.body[1:]) {
		s.end(errors.New("the supervisor broke the rules for connections"))
	}
}

func (n *network) admit(id uint32, op byte, data []byte) bool {
	n.session.mu.Lock()
	defer n.session.mu.Unlock()
	c := n.conns[id]
	if op != opOpen {
		return c == nil || c.take(op, data) // a frame can cross its connection's end
	}
	if c != nil || len(n.conns) >= maxConns {
		return false
	}
	ctx, cancel := context.WithCancel(n.session.life)
	c = newConn(ctx, cancel, func(op byte, data []byte) { n.send(id, op, data) })
	n.conns[id] = c
	n.serving.Go(func() { n.serve(id, c, string(data)) })
	return true
}

func (n *network) serve(id uint32, c *conn, target string) {
	if target == "" {
		n.proxy.Serve(c.ctx, c)
	} else {
		n.proxy.Forward(c.ctx, c, target)
	}
	c.cancel()
	n.session.mu.Lock()
	delete(n.conns, id) // first, since the supervisor gives its place to another at once
	n.session.mu.Unlock()
	n.send(id, opClose, nil)
}

func (n *network) send(id uint32, op byte, data []byte) {
	s := n.session
	s.mu.Lock()
	queued := len(s.unsent)
	s.mu.Unlock()
	// The windows keep the queue far shorter, unless the supervisor acknowledges what it has not read.
	if queued > 4*maxBody {
		s.end(errSilent)
		return
	}
	s.send(frame{kindNetwork, id, append([]byte{op}, data...)})
}

// wait returns once every connection is closed. The session must have stopped receiving.
func (n *network) wait() {
	if n != nil {
		n.serving.Wait()
	}
}

// Reached implements [proxy.Log].
func (n *network) Reached(host string) {
	n.record(func(t *traffic) {
		if len(t.hosts) < maxHosts && !slices.Contains(t.hosts, host) {
			t.hosts = append(t.hosts, host)
		}
	})
}

// Failed implements [proxy.Log].
func (n *network) Failed(note string) {
	n.record(func(t *traffic) { t.notes = clip.Notes(t.notes, note) })
}

// record adds to the traffic of every step and command that runs, since nothing says
// whose a connection is. If none runs, the next one gets it.
func (n *network) record(add func(*traffic)) {
	n.session.mu.Lock()
	defer n.session.mu.Unlock()
	told := false
	for _, j := range n.session.jobs {
		if j.hasResult {
			add(&j.traffic)
			told = true
		}
	}
	if !told {
		add(&n.idle)
	}
}

// takeIdle returns the traffic that no job has. The caller holds the session's mutex.
func (n *network) takeIdle() (t traffic) {
	if n != nil {
		t, n.idle = n.idle, t
	}
	return t
}

// reportTraffic moves the job's traffic so far into its result.
func (j *job) reportTraffic(r *sandbox.Result) {
	j.session.mu.Lock()
	defer j.session.mu.Unlock()
	slices.Sort(j.traffic.hosts)
	r.Hosts, r.Notes = j.traffic.hosts, append(j.traffic.notes, r.Notes...) // first, since readers keep only a few
	j.traffic = traffic{}
}

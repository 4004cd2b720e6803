package proxy

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"
)

const (
	// connectTime bounds the look-up of a host and the connection to it together.
	connectTime = 20 * time.Second
	// attemptTime bounds the wait for an address while another is left to try.
	attemptTime = 3 * time.Second
)

// A refusal is an error that the list has caused, and not the network.
type refusal string

func (r refusal) Error() string { return string(r) }

// connect returns a connection to t if that is allowed. Its errors are for the model,
// so they tell nothing of the host's addresses, name servers or proxy.
func (p *Proxy) connect(ctx context.Context, t target) (net.Conn, error) {
	if !p.list.allows(t) { // before the look-up, since a name can carry data out
		return nil, refusal("that is not among the allowed hosts (" + p.summary + ")")
	}
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	addrs, err := p.resolve(ctx, t)
	for i, addr := range addrs {
		limit := attemptTime
		if i == len(addrs)-1 {
			limit = connectTime
		}
		attempt, cancel := context.WithTimeout(ctx, limit)
		conn, failure := p.reach(attempt, t, netip.AddrPortFrom(addr, t.port))
		cancel()
		if failure == nil {
			return conn, nil
		}
		err = cmp.Or(err, failure)
	}
	return nil, err
}

// resolve returns the addresses of t that may be dialled, or an error if there is none.
// Only these are dialled and never the name, so a second answer from DNS changes nothing.
func (p *Proxy) resolve(ctx context.Context, t target) ([]netip.Addr, error) {
	if t.name == "" {
		return []netip.Addr{t.addr}, nil
	}
	found, err := p.resolver.LookupNetIP(ctx, "ip", t.name)
	if err != nil || len(found) == 0 {
		return nil, errors.New("the name does not resolve")
	}
	var addrs []netip.Addr
	var kind string
	own := p.own()
	for _, addr := range found {
		addr = addr.Unmap()
		kind = special(addr)
		if kind == "" && slices.Contains(own, addr) {
			kind = "an address of the sandbox's host"
		}
		// Code could connect to an address on the list anyway.
		if kind == "" || p.list.allows(target{addr: addr, port: t.port}) {
			addrs = append(addrs, addr)
		}
	}
	if addrs == nil {
		return nil, refusal("the name resolves to " + kind + ", which is not itself among the allowed hosts")
	}
	return addrs, nil
}

// reach connects to one address of t, through the host's own proxy if it has one for t.
func (p *Proxy) reach(ctx context.Context, t target, addr netip.AddrPort) (net.Conn, error) {
	if !addr.Addr().IsLoopback() { // which would be the other proxy's loopback
		via, err := p.upstream(upstreamRequest(t))
		if err != nil {
			return nil, errors.New("the host's proxy setting is malformed")
		}
		if via != nil {
			return p.tunnel(ctx, via, addr)
		}
	}
	conn, err := p.dial(ctx, "tcp", addr.String())
	return conn, plain(err)
}

// plain returns the cause of a network error, without the addresses that it names.
func plain(err error) error {
	if err == nil {
		return nil
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		return call.Err
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return errors.New("the connection timed out")
	}
	return errors.New("the connection failed")
}

package proxy

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// A List holds the hosts that may be reached.
type List struct{ rules []rule }

// A rule is one port of an entry.
type rule struct {
	target
	subdomains bool // of its name, which is not allowed itself
}

// A target is a port of a host, which has either a name or an address.
type target struct {
	name string // in lower case, without a final dot
	addr netip.Addr
	port uint16
}

func (t target) host() string {
	if t.name != "" {
		return t.name
	}
	return t.addr.String()
}

func (t target) String() string { return net.JoinHostPort(t.host(), strconv.Itoa(int(t.port))) }

// Parse reads entries of the form HOST or HOST:PORT. HOST is a name, an address, or
// "*." and a name. Without a port an entry stands for ports 80 and 443.
func Parse(entries []string) (List, error) {
	var l List
	for _, entry := range entries {
		if strings.ContainsAny(entry, "/@") { // it is not quoted, since a URL can hold a password
			return List{}, errors.New("an entry is a URL or a range of addresses: write HOST or HOST:PORT")
		}
		r, err := parseRule(entry)
		if err != nil {
			return List{}, fmt.Errorf("%q: %w", entry, err)
		}
		if r.port == 0 {
			r.port = 80
			l.rules = append(l.rules, r)
			r.port = 443
		}
		l.rules = append(l.rules, r)
	}
	return l, nil
}

func parseRule(entry string) (rule, error) {
	rest, subdomains := strings.CutPrefix(entry, "*.")
	t, err := parseTarget(rest)
	switch {
	case strings.Contains(rest, "*"):
		err = errors.New("a wildcard stands only before a domain, as in *.example.com")
	case err != nil:
	case subdomains && t.name == "":
		err = errors.New("an address has no subdomains")
	case strings.HasSuffix("."+t.name, ".localhost"):
		err = errors.New("a name cannot stand for the loopback: write the address, as in 127.0.0.1:8000")
	case t.addr.IsUnspecified() || t.addr.IsMulticast():
		err = errors.New("that is not the address of one host")
	}
	return rule{t, subdomains}, err
}

// parseTarget reads HOST or HOST:PORT. The port is 0 if there is none. Entries and
// requests both come through here, so that they cannot differ in their spelling alone.
func parseTarget(text string) (t target, err error) {
	host, port, err := net.SplitHostPort(text)
	if err == nil {
		n, err := strconv.ParseUint(port, 10, 16)
		if err != nil || n == 0 {
			return t, errors.New("the port is not a number from 1 to 65535")
		}
		t.port = uint16(n)
	} else if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		host = text[1 : len(text)-1]
	} else {
		host = text
	}
	if addr, err := netip.ParseAddr(host); err == nil && addr.Zone() == "" {
		t.addr = addr.Unmap()
		return t, nil
	}
	host = strings.TrimSuffix(host, ".")
	err = checkName(host)
	t.name = strings.ToLower(host)
	return t, err
}

func checkName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	labels := strings.Split(name, ".")
	malformed := func(label string) bool { return label == "" || len(label) > 63 || strings.Trim(label, allowed) != "" }
	if len(name) > 253 || slices.ContainsFunc(labels, malformed) {
		return errors.New("the host is neither an address nor a name in ASCII")
	}
	// The C library reads 127.1, 2130706433 and 0x7f.0.0.01 as addresses.
	last := strings.ToLower(labels[len(labels)-1])
	if strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x") && strings.Trim(last[2:], "0123456789abcdef") == "" {
		return errors.New("an IPv4 address must be four decimal numbers up to 255, without leading zeros")
	}
	return nil
}

func (l List) allows(t target) bool {
	return slices.ContainsFunc(l.rules, func(r rule) bool {
		if r.subdomains {
			return r.port == t.port && strings.HasSuffix(t.name, "."+r.name)
		}
		return r.target == t
	})
}

// Loopbacks returns the loopback addresses that the list names, each with its port.
func (l List) Loopbacks() (found []netip.AddrPort) {
	for _, r := range l.rules {
		if a := netip.AddrPortFrom(r.addr, r.port); r.addr.IsLoopback() && !slices.Contains(found, a) {
			found = append(found, a)
		}
	}
	return found
}

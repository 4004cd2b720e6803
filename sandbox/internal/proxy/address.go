package proxy

import (
	"net"
	"net/netip"
	"slices"
)

var (
	// reserved holds the blocks for special purposes that netip has no method for.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // this network
		netip.MustParsePrefix("100.64.0.0/10"),    // carriers' NAT, and Tailscale
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's services for a machine
		netip.MustParsePrefix("192.0.0.0/24"),     // protocols
		netip.MustParsePrefix("192.0.2.0/24"),     // documentation
		netip.MustParsePrefix("192.88.99.0/24"),   // 6to4 relays
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarks
		netip.MustParsePrefix("198.51.100.0/24"),  // documentation
		netip.MustParsePrefix("203.0.113.0/24"),   // documentation
		netip.MustParsePrefix("224.0.0.0/3"),      // multicast, future use and broadcast
		netip.MustParsePrefix("2001::/23"),        // protocols, Teredo among them
		netip.MustParsePrefix("2001:db8::/32"),    // documentation
		netip.MustParsePrefix("2002::/16"),        // 6to4
		netip.MustParsePrefix("3fff::/20"),        // documentation
	}
	global = netip.MustParsePrefix("2000::/3")
	nat64  = netip.MustParsePrefix("64:ff9b::/96")
)

// special says why no name may lead to an address, as in "a private address". It
// returns "" for an ordinary address on the internet.
func special(addr netip.Addr) string {
	addr = addr.Unmap().WithZone("") // no prefix contains an address with a zone
	// A host without IPv4 reaches most of the internet this way, so it is not refused as a whole.
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	switch {
	case addr.IsLoopback():
		return "a loopback address"
	case addr.IsPrivate():
		return "a private address"
	case addr.IsLinkLocalUnicast():
		return "a link-local address"
	case !addr.Is4() && !global.Contains(addr), slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(addr) }):
		return "a reserved address"
	}
	return ""
}

// ownAddresses returns those of the host's interfaces. Even a public one leads to the
// host's services from behind its firewall.
func ownAddresses() (own []netip.Addr) {
	found, _ := net.InterfaceAddrs() // a host that hides them is left with the fixed ranges
	for _, a := range found {
		if prefix, err := netip.ParsePrefix(a.String()); err == nil {
			own = append(own, prefix.Addr())
		}
	}
	return own
}

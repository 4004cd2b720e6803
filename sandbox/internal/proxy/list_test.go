package proxy

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"
)

func ExampleParse() {
	list, _ := Parse([]string{"*.example.com", "127.0.0.2:8000"})
	fmt.Println(list.Loopbacks())
	_, err := Parse([]string{"example.*"})
	fmt.Println(err)
	// Output:
	// [127.0.0.2:8000]
	// "example.*": a wildcard stands only before a domain, as in *.example.com
}

func TestAllows(t *testing.T) {
	list, err := Parse([]string{"Example.COM.", "*.wild.org:8443", "10.0.0.1", "[fd00::1]:81", "fd00::2", "[::ffff:10.0.0.2]:82"})
	if err != nil {
		t.Fatal(err)
	}
	for want, hosts := range map[bool]string{
		true: "example.com:80 EXAMPLE.com.:443 a.wild.org:8443 a.b.wild.org:8443 10.0.0.1:443 [::ffff:a00:1]:80 [fd00:0::1]:81 [fd00::2]:443 10.0.0.2:82",
		false: "example.com:22 a.example.com:443 example.com.evil.org:443 notexample.com:443 wild.org:8443 notwild.org:8443 " +
			"a.wild.org:443 10.0.0.1:22 10.0.0.3:80 [fd00::1]:80",
	} {
		for host := range strings.FieldsSeq(hosts) {
			if target, err := parseTarget(host); err != nil || list.allows(target) != want {
				t.Errorf("%s: want %t; %v", host, want, err)
			}
		}
	}
}

func TestBadEntries(t *testing.T) {
	for want, entries := range map[string][]string{
		"write HOST or HOST:PORT": {"https://user:secret@a.org", "10.0.0.0/8", "user:secret@a.org"},
		"wildcard":                {"*", "*:80", "*a.org", "a.*.org", "*.*.org"},
		"port":                    {"a.org:", "a.org:0", "a.org:65536", "a.org:https", "a.org:+80"},
		"name in ASCII":           {"", ".", "*.", ".a.org", "a..org", "a.org,b.org", "a b", "bücher.de", "\u212a.org", "fe80::1%eth0", "a\x00.org"},
		"four decimal numbers":    {"127.1", "2130706433", "0x7f000001", "0177.0.0.1", "127.0.0.0x1", "1.2.3.4.", "256.0.0.1"},
		"no subdomains":           {"*.10.0.0.1"},
		"write the address":       {"localhost:8000", "app.localhost"},
		"one host":                {"0.0.0.0:80", "::", "224.0.0.1"},
	} {
		for _, entry := range entries {
			if _, err := Parse([]string{entry}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
				t.Errorf("Parse(%q) = %v, want %q", entry, err, want)
			}
		}
	}
}

func TestSpecial(t *testing.T) {
	for want, addrs := range map[string]string{
		"":                     "1.1.1.1 100.63.255.255 100.128.0.0 172.32.0.1 223.255.255.255 2606:4700::1 ::ffff:1.1.1.1 64:ff9b::101:101",
		"a loopback address":   "127.0.0.1 127.255.0.9 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1",
		"a private address":    "10.0.0.1 172.31.0.1 192.168.1.1 fd00:ec2::254 ::ffff:10.0.0.1 64:ff9b::a00:1",
		"a link-local address": "169.254.169.254 fe80::1 fe80::1%eth0 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe",
		"a reserved address": "0.0.0.0 0.1.2.3 :: ::127.0.0.1 ::ffff:0:7f00:1 100.100.100.200 168.63.129.16 192.0.0.192 198.19.0.1 224.0.0.1 " +
			"240.0.0.1 255.255.255.255 ff02::1 fec0::1 64:ff9b:1::1 2002:7f00:1::1 2001::1 2001:db8::1%eth0",
	} {
		for addr := range strings.FieldsSeq(addrs) {
			if got := special(netip.MustParseAddr(addr)); got != want {
				t.Errorf("%s is %q, want %q", addr, got, want)
			}
		}
	}
	if special(netip.Addr{}) == "" {
		t.Error("no address at all is an ordinary one")
	}
}

// checkTarget checks that a target has one spelling, which is safe to show and to look up.
func checkTarget(t *testing.T, text string) {
	got, err := parseTarget(text)
	if err != nil {
		return
	}
	got.port = max(got.port, 1)
	again, err := parseTarget(got.String())
	if err != nil || again != got || got.addr.IsValid() == (got.name != "") || strings.Trim(got.String(), "abcdefghijklmnopqrstuvwxyz0123456789-_.:[]") != "" {
		t.Errorf("%q is %v, which is %v, %v", text, got, again, err)
	}
}

func TestTargetsHaveOneSpelling(t *testing.T) {
	random, parts := rand.New(rand.NewPCG(1, 2)), strings.Fields(`a B . . : :: [ ] 1 80 0x 1.2.3.4 ffff: % - é *`)
	for range 20000 {
		var text string
		for range random.IntN(7) {
			text += parts[random.IntN(len(parts))]
		}
		checkTarget(t, text)
	}
}

func FuzzTarget(f *testing.F) {
	f.Add("Example.com.:443")
	f.Add("[::ffff:1.2.3.4]")
	f.Fuzz(checkTarget)
}

package mined

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func Example() {
	for _, file := range []string{"shop/orders.py", "shop/testdata/main.go", "testing/quick.go", "CHANGELOG.md"} {
		fmt.Println(file, IsCode(file), IsTest(file))
	}
	// Output:
	// shop/orders.py true false
	// shop/testdata/main.go false true
	// testing/quick.go true false
	// CHANGELOG.md false false
}

// Whatever hides a brace, a file's code stays and its tests are exchanged.
func TestWithTests(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	bits := []string{`"}"`, `'{'`, "// }\n", "/* { */", "r#\"\n}\n\"x\"#", `"\\"`, `"\"}"`, `'\''`, "&'a T", "{ x }", "\"\n#[cfg(test)]\nmod fake {\""}
	body := func() (text string) {
		for range random.IntN(6) {
			text += bits[random.IntN(len(bits))] + " "
		}
		return "{\n" + text + "\n}\n"
	}
	for range 500 {
		head, tail := "#[cfg(test)]\nmod outside;\nfn a() "+body(), []string{"", "fn b() " + body()}[random.IntN(2)]
		own, other := "\n#[cfg(test)]\nmod tests "+body(), "\n#[cfg(all(test, unix))]\n#[allow(unused)]\npub mod more "+body()
		for _, c := range [][3]string{
			{head + own + tail, "fn c() {}\n" + other, head + other + tail},
			{head + own + tail, "", head + tail},
			{head + tail, other, head + tail + other},
		} {
			if got := WithTests(c[0], c[1]); got != c[2] {
				t.Fatalf("%q with the tests of %q is %q", c[0], c[1], got)
			}
		}
	}
}

func FuzzWithTests(f *testing.F) {
	f.Add("fn a() {}\r\n\r\n#[cfg(test)]\r\nmod tests {\r\n}", "#[cfg(test)]\nmod t { '}' }\n")
	f.Fuzz(func(t *testing.T, source, other string) {
		got := WithTests(source, other)
		if WithTests(source, source) != source || got != source && !strings.Contains(source+other, "#[cfg(") {
			t.Errorf("%q has changed", source)
		}
	})
}

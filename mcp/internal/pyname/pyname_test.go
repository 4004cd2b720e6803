package pyname

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/pytext"
)

func Example() {
	fmt.Println(ForTools().Take([]string{"get-user", "get_user", "from", "print"}))
	// Output: [get_user_ get_user from_ print_]
}

func FuzzTake(f *testing.F) {
	parts, random := []string{"a", "_", "-", "2", "é", "in", ",", ",", strings.Repeat("b", 70)}, rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var b strings.Builder
		for range 30 {
			b.WriteString(parts[random.IntN(len(parts))])
		}
		f.Add(b.String())
	}
	f.Fuzz(func(t *testing.T, list string) {
		seen := ForTools()
		for _, name := range ForTools().Take(strings.Split(list, ",")) {
			if !pytext.IsName(name) || seen[name] || len(name) > 64 {
				t.Fatalf("%q is invalid or taken", name)
			}
			seen[name] = true
		}
	})
}

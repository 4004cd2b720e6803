package packages

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

func ExampleParse() {
	fmt.Println(Parse([]string{"Scikit_Learn", "pandas [excel, plot] >= 2, < 4", "scikit-learn"}))
	// Output: [pandas[excel,plot]>=2,<4 scikit-learn] <nil>
}

func TestOnlyNamesAreTaken(t *testing.T) {
	for _, entry := range []string{
		"", "--index-url", "-e .", "-rfile", ".", "./dir", "/abs", "a b", "a\n--pre", "a>", "a==1 --hash=x", "a; os_name=='nt'",
		"a @ https://me:secret@example.test/a.whl", "git+https://secret@example.test/a",
	} {
		if _, err := Parse([]string{"fine", entry}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("Parse(%q) = %v", entry, err)
		}
	}
}

func checkParse(t *testing.T, entry string) {
	got, err := Parse([]string{entry})
	if err != nil {
		return
	}
	if again, _ := Parse(got); !slices.Equal(got, again) || got[0][0] == '-' || strings.ContainsAny(got[0], " \n/\\@:;") {
		t.Errorf("Parse(%q) = %q, and then %q", entry, got, again)
	}
}

func TestParseAtRandom(t *testing.T) {
	random, parts := rand.New(rand.NewPCG(1, 2)), strings.Split("a|B|1|a|-|_|.| |[x]|[|,|>=|==|=|<|*|/|@|\n", "|")
	for range 5000 {
		var entry string
		for range 1 + random.IntN(6) {
			entry += parts[random.IntN(len(parts))]
		}
		checkParse(t, entry)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("Pandas [excel] >=2, !=2.1.*")
	f.Fuzz(checkParse)
}

func TestWaitingForAnothersBuild(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "env")
	testenv.Check(t, os.MkdirAll(dir+".part/of a killed program", 0o700))
	unlock, err := lock(t.Context(), dir+".lock")
	testenv.Check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if err := ensure(ctx, dir, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("ensure = %v", err)
	}
	go unlock()
	testenv.Check(t, ensure(t.Context(), dir, func(scratch string) (string, error) { return scratch, nil }))
	inside, err := os.ReadDir(dir)
	if beside, _ := filepath.Glob(dir + ".*"); err != nil || len(inside)+len(beside) > 0 {
		t.Errorf("left %v and %v, %v", inside, beside, err)
	}
}

func TestTheMirrorIgnoresWhatIsNoProject(t *testing.T) {
	parent := t.TempDir()
	m := &mirror{dir: filepath.Join(parent, "mirror")} // without an index, a request would panic
	for _, name := range []string{"", "..", "../a", "/a", "a?b", "a%2f..", `a\..`, "A", strings.Repeat("a", 300)} {
		testenv.Check(t, m.fetch(t.Context(), name))
	}
	if made, _ := os.ReadDir(parent); len(made) > 0 {
		t.Errorf("made %v", made)
	}
}

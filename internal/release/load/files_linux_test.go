package load

import (
	"fmt"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

const (
	issue = "add_amounts subtracts, so the total that a Record saves is wrong."
	mend  = `edit_file("calc.py", "a - b", "a + b")`
)

// module imports a neighbour, and shares the names of its methods with all others, as real code does.
const module = `"""Records of kind %[1]d."""
from calc import add_amounts
from app.part%[3]d.kind%[2]d import Record%[2]d, load_%[2]d


class Record%[1]d(Record%[2]d):
    """A record that can be checked and saved."""

    def validate(self, amount):
        if amount < 0:
            raise ValueError("the amount of kind %[1]d is negative")
        return amount

    def save(self, store, amount):
        self.total = add_amounts(self.total, self.validate(amount))
        return store.save(self)


def load_%[1]d(store, key):
    record = load_%[2]d(store, key) or Record%[1]d()
    record.validate(key)
    return record
`

// project returns a repository with so many modules, in packages of 50, and one fault.
func project(t testing.TB, modules int) string {
	files := testrepo.Files{"calc.py": "def add_amounts(a, b):\n    return a - b\n", ".gitignore": "__pycache__/\n"}
	for i := range modules {
		files[fmt.Sprintf("app/part%d/kind%d.py", i/50, i)] = fmt.Sprintf(module, i, i/2, i/2/50)
	}
	return testrepo.New(t, files)
}

// BenchmarkFiles works on a repository of 2,000 files and on one of 20,000.
func BenchmarkFiles(b *testing.B) {
	opener := testbox.Rlimit(b).Opener
	b.Setenv("GIT_CONFIG_COUNT", "1") // a commit this large would start a repack that outlasts it
	b.Setenv("GIT_CONFIG_KEY_0", "gc.auto")
	b.Setenv("GIT_CONFIG_VALUE_0", "0")
	grow(b, 2000, func(t *trial) {
		ctx, dir := t.Context(), project(t, t.size)
		var index *locate.Index
		t.phase("index", func() { index = must(locate.BuildDir(ctx, dir, locate.Options{})) })
		t.phase("query", func() {
			if found := must(locate.Locator{}.Locate(ctx, index, issue)); len(found.Symbols) == 0 {
				t.Fatal("there are no suspects")
			}
		})
		var work *repo.Copy
		t.phase("copy", func() {
			test := repo.Options{Test: `python3 -c "import calc; assert calc.add_amounts(1, 2) == 3"`}
			work = must(repo.OpenCopy(ctx, opener, dir, repo.CopyOptions{Options: test}))
		})
		t.phase("survey", func() {
			var err error
			index, _, err = work.Survey(ctx, issue, locate.Options{})
			testenv.Check(t, err)
		})
		model := providertest.New(
			python(`print(search_code("add_amounts"), search_function_or_class_definition_in_code("add_amounts"), list_files("app"))`),
			python(mend), python(`print(callers("add_amounts"), find_references("load_7"))`), python(`final_answer("It adds now.")`),
		)
		t.phase("repair", func() {
			fix := must(work.Repair(ctx, agent.Runner{Provider: model, Tools: index.Tools()}, repo.Issue{Text: issue, OnStep: func(repo.Fix) {}}))
			for _, step := range fix.Run.Steps {
				if step.Outcome == agent.OutcomeFailed {
					t.Fatal(step.Output)
				}
			}
		})
		t.phase("close", func() { testenv.Check(t, work.Close()) })
	})
}

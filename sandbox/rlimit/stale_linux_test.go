package rlimit_test

import (
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func TestImportAfterAChangeIsFresh(t *testing.T) {
	box, err := rlimit.Open(t.Context(), sandbox.Config{})
	testenv.Check(t, err)
	defer box.Close()
	const setup = `import importlib, os, pathlib, pickle
def put(n): pathlib.Path('calc.py').write_text(f'def n(): return {n}\nclass C: pass')
os.mkdir('pkg'); put(1)
pathlib.Path('pkg/user.py').write_text('from calc import n'); pathlib.Path('apart.py').write_text('')
import apart, calc, pkg.user
apart.state = 'kept'`
	for _, c := range []struct{ code, value, note string }{
		{setup, "", ""},
		{"from calc import n\nput(2)", "", "calc.py changed after being imported"},
		{"n()", "1", "before its file changed: n."},
		{"len(pickle.dumps(calc.C())) > 0", "True", "changed: calc."},
		{"import pkg.user, apart\npkg.user.n(), apart.state", "(2, 'kept')", ""},
		{"seen = []\nfor i in range(3, 6):\n    put(i)\n    from calc import n\n    seen.append(n())\nseen", "[3, 4, 5]", "calc.py changed"},
		{"os.system('sed -i s/5/6/ calc.py')\nimportlib.import_module('pkg.user').n()", "6", "calc.py changed"},
		{"put(7)\nimportlib.reload(pkg.user).n(), importlib.reload(calc).n()", "(7, 7)", "calc.py changed"},
		{"put(7)\nold = calc\nimport calc\ncalc is old", "True", ""},
		{"put(8)\nimport runpy\nrunpy.run_path('pkg/user.py')['n']()", "8", "calc.py changed"},
	} {
		result, err := box.Exec(t.Context(), sandbox.Code{Source: c.code})
		notes := strings.Join(result.Notes, "\n")
		if err != nil || result.Error != "" || result.Value != c.value || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s\ngave %+v, %v", c.code, result, err)
		}
	}
}

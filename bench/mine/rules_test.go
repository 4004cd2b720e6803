package mine

import (
	"strings"
	"testing"
)

func TestVerbose(t *testing.T) {
	scripts := map[string]string{"test": "tsc && jest --ci", "unit": "vitest", "all": "jest && eslint .", "loud": "jest --verbose"}
	for command, want := range map[string]string{
		"pytest tests/jest":                     "",
		"pytest -ra tests":                      "pytest -rfEpxX tests",
		"python -m pytest t -vr fs && rm -rf x": "python -m pytest t -vrfEpxX && rm -rf x",
		"pytest -q; rm -rf x":                   "",
		"go test ./...":                         "",
		"python -m unittest":                    "python -m unittest -v",
		"python3 -m unittest discover -q -s t":  "python3 -m unittest discover -v -s t",
		"./manage.py test shop":                 "./manage.py test -v 2 shop",
		"cargo test --quiet --all -- x":         "cargo test --no-fail-fast --all -- x",
		"cargo test --no-fail-fast":             "",
		"cd web && CI=1 npx --no jest src":      "cd web && CI=1 npx --no jest --verbose=true src",
		"node_modules/.bin/vitest run; true":    "node_modules/.bin/vitest run --reporter=verbose; true",
		"npm test":                              "npm test -- --verbose=true",
		"npm run unit -- src":                   "npm run unit -- src --reporter=verbose",
		"yarn unit":                             "yarn unit --reporter=verbose",
		"yarn jest":                             "yarn jest --verbose=true",
		"npm run all":                           "",
		"npm run loud":                          "",
	} {
		if want == "" {
			want = command
		}
		if got := verbose(command, scripts); got != want {
			t.Errorf("%s became %s, want %s", command, got, want)
		}
	}
}

func TestFlags(t *testing.T) {
	r := row{
		FixCommit: "abcdef0123456789",
		Patch: "--- a/shop/orders.py\n+++ b/shop/orders.py\n@@ -1,2 +1,4 @@\n def boxes_needed(units, per_box):\n-    return units // per_box\n" +
			"+    return round_up(units / per_box)\n+def round_up(number_of_boxes):\n+    pass\n",
		TestPatch: "--- /dev/null\n+++ b/tests/test_orders.py\n@@ -0,0 +1 @@\n+assert round_up(0.5) == boxes_needed(1, 2)\n",
	}
	for statement, want := range map[string]string{
		"One unit needs a box, and gets none.":                        "unstated_names",
		"Add def round_up(number_of_boxes): for that, please.":        "",
		"It should be `return round_up( units/per_box )` I think":     "gives_fix",
		"We lack round_up, which abcdef0 has added.":                  "gives_fix",
		"In orders.py, return units // per_box does not round_up.":    "names_file",
		"In test_orders.py there should be a test of round_up today.": "",
		"Add round_up": "short_statement",
	} {
		r.Statement = statement
		flags, _ := flagsOf(r, func(words []string) ([]string, error) { return words, nil })
		if got := strings.Join(flags, " "); got != want {
			t.Errorf("%q has the flags %q, want %q", statement, got, want)
		}
	}
}

package custom_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/custom"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// folder writes pairs of a name and a content, and returns the path of the first file.
func folder(t testing.TB, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		testenv.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		testenv.Check(t, os.WriteFile(path, []byte(files[i+1]), 0o755))
	}
	return filepath.Join(dir, files[0])
}

func load(t *testing.T, path string, o custom.Options) (bench.Suite, bench.Listing) {
	t.Helper()
	suite, err := custom.Load(t.Context(), path, o)
	testenv.Check(t, err)
	list, err := suite.List(t.Context(), bench.Query{})
	testenv.Check(t, err)
	return suite, list
}

func TestExpectedAnswers(t *testing.T) {
	for _, c := range []struct {
		row          string
		right, wrong []string
	}{
		{`"expected": "Paris"`, []string{"Paris", " Paris\r\n"}, []string{"paris", "Paris, France", ""}},
		{`"expected": "café"`, []string{"cafe\u0301"}, []string{"cafe"}},
		{`"expected": "007"`, []string{"007"}, []string{"7"}},
		{`"expected": 0`, []string{"0", "-0.0", "5e-17"}, []string{"", "1e-6", "false"}},
		{`"expected": 1250`, []string{"1250.0", "1,250", "1.25e3", "1249.9999999999998"}, []string{"1251", "1249 or 1250", "12,50", "1e999999999", "2500/2"}},
		{`"expected": 0.3`, []string{"0.30000000000000004", ".3"}, []string{"0.31"}},
		{`"expected": 123456789012345678901`, []string{"123456789012345678901"}, []string{"123456789012345678900"}},
		{`"expected": "-3.14", "tolerance": 0.01`, []string{"-3.15", "−3.13"}, []string{"-3.151", "3.14"}},
		{`"expected": false`, []string{"false", "False"}, []string{"true", "0"}},
		{`"expected": [1, {"a": 2.0, "b": 9007199254740993}]`, []string{`[1.0,{"b":9007199254740993,"a":2}]`}, []string{`[1,{"a":2,"b":9007199254740992}]`, `["1",{"a":2,"b":9007199254740993}]`, "[1]"}},
		{`"expected": "(?i)\\bparis\\b", "match": "pattern"`, []string{"It is Paris."}, []string{"comparison", ""}},
	} {
		suite, _ := load(t, folder(t, "t.jsonl", `{"id": 1, "prompt": "?", `+c.row+`}`), custom.Options{})
		for want, answers := range map[bench.Status][]string{bench.Resolved: c.right, bench.Failed: c.wrong} {
			for _, answer := range answers {
				if v, err := suite.Grade(t.Context(), bench.Submission{TaskID: "1", Solution: answer}); err != nil || v.Status != want {
					t.Errorf("%s: %q is %s (%v), want %s", c.row, answer, v.Status, err, want)
				}
			}
		}
	}
}

func TestNumbersAsTheyAreTypedIntoCells(t *testing.T) {
	for cell, answer := range map[string]string{".5": "0.5", "+5": "5", "5.": "5", "-.25": "-0.25", "1.250": "1.25", "007": "007", "+49 30": "+49 30", "3 100": "3 100"} {
		suite, _ := load(t, folder(t, "t.csv", "id,prompt,expected\n1,?,"+cell), custom.Options{})
		if v, err := suite.Grade(t.Context(), bench.Submission{TaskID: "1", Solution: answer}); err != nil || v.Status != bench.Resolved {
			t.Errorf("%s: %s, %v", cell, v.Reason, err)
		}
	}
}

func TestEveryFormOfAFileIsTheSameTasks(t *testing.T) {
	data := []string{"a.txt", "1", "in/b.txt", "2"}
	hash := func(name, text string) string {
		_, list := load(t, folder(t, append([]string{name, text}, data...)...), custom.Options{})
		return list.DataHash
	}
	want := hash("t.jsonl", `{"id": 1, "prompt": "Say \"hi\",\ntwice.", "expected": 2.5, "files": ["a.txt", "in"]}`+"\n"+`{"id": "b", "prompt": "?", "check": "true", "match": null, "note": 1}`)
	for name, text := range map[string]string{
		"plain.csv":  "id,prompt,expected,files,check\n1,\"Say \"\"hi\"\",\ntwice.\",2.5,a.txt;in/,\nb,?,,,true\n",
		"excel.CSV":  "\uFEFFsep=;\r\nID;Prompt;Expected;Files;Check;\r\n1;\"Say \"\"hi\"\",\r\ntwice.\";2.5;a.txt, in\r\n;;;;\r\nb;?;;;true;\r\n",
		"pandas.tsv": "\tid\tprompt\texpected\tfiles\tcheck\n0\t1.0\t\"Say \"\"hi\"\",\ntwice.\"\t2.5\t\"[\"\"a.txt\"\", \"\"in\"\"]\"\t\n1\tb\t?\t\t\ttrue\n",
	} {
		if got := hash(name, text); got != want {
			t.Errorf("%s has the hash %s, want %s", name, got, want)
		}
	}
	data[3] = "3"
	if hash("t.csv", "id,prompt,expected,files,check\n1,\"Say \"\"hi\"\",\ntwice.\",2.5,a.txt;in,\nb,?,,,true\n") == want {
		t.Error("a file's content is no part of the hash")
	}
}

func TestBadRowsAreNamed(t *testing.T) {
	outside := folder(t, "secret", "x")
	for row, want := range map[string]string{
		`"prompt": " ", "expected": 1`:                                      `"prompt" is empty`,
		`"expcted": 1`:                                                      `a task needs one of them`,
		`"expected": 1, "rubric": "r"`:                                      `"rubric" stands beside "expected"`,
		`"expected": "a", "match": "fuzzy"`:                                 `"match" must be exact, numeric or pattern`,
		`"expected": "(", "match": "pattern"`:                               `no regular expression`,
		`"expected": "a*", "match": "pattern"`:                              `an empty answer matches`,
		`"expected": "a", "tolerance": 1`:                                   `must be a number`,
		`"expected": 1, "tolerance": -1`:                                    `"tolerance" must be`,
		`"expected": 1, "check_files": ["a"]`:                               `"check_files" names "a": there is no such file`,
		`"expected": 1, "reference_command": "true"`:                        `no effect without "check"`,
		`"check": "true", "check_timeout": 0`:                               `"check_timeout" must be above 0`,
		`"expected": 1, "created_at": "03/04/2026"`:                         `"created_at" must be a date`,
		`"expected": 1, "files": [1]`:                                       `must be a list of paths`,
		`"expected": 1, "files": {"../x": ""}`:                              `no file inside the workspace`,
		`"expected": 1, "files": ["../secret"]`:                             `must lead into the folder`,
		`"expected": 1, "files": ["link"]`:                                  `escapes`,
		`"expected": 1, "files": ["t.jsonl"]`:                               `would show the agent the task file`,
		`"expected": 1, "files": ["."]`:                                     `.env may hold API keys`,
		`"expected": 1, "files": [".env"]`:                                  `API keys`,
		`"expected": 1, "files": ["keys"]`:                                  `API keys`,
		`"expected": 1, "files": ["app"]`:                                   `app/conf/.env.local may hold API keys`,
		`"check": "true", "files": ["src/."], "check_files": ["src/tests"]`: `which the agent would see in src`,
		`"expected": 1, "id": "first", "prompt": "p"`:                       `repeats the id first of line 1`,
	} {
		path := folder(t, "t.jsonl", `{"id": "first", "prompt": "p", "expected": 1}`+"\n\n"+`{"id": 2, "prompt": "p", `+row+"}", ".env", "KEY=1",
			"app/conf/.env.local", "KEY=1", "src/tests/t", "", "src/.env.example", "")
		testenv.Check(t, os.Symlink(outside, filepath.Join(filepath.Dir(path), "link")))
		testenv.Check(t, os.Symlink(".env", filepath.Join(filepath.Dir(path), "keys")))
		_, err := custom.Load(t.Context(), path, custom.Options{})
		if err == nil || !strings.Contains(err.Error(), "t.jsonl:3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want line 3 and %s", row, err, want)
		}
	}
	for text, want := range map[string]string{
		"id,prompt,expected\n1,Add 1, 2 and 3,6":   "t.csv:2: cell 4 stands under no column",
		"id,prompt,expected\n1,Say \"hi\",hi":      "t.csv:2: not valid CSV",
		"id,prompt,Prompt\n1,a,b":                  `t.csv:1: two columns have the name "prompt"`,
		"id;prompt;expected\n1;Half of 5?;2,5":     `t.csv:2: field "expected" is 2,5, which may be a number or a text`,
		"id;prompt;expected\n1;How many?;1.250":    "whose point may mark thousands",
		"id;prompt;expected\n1;Sum?;1\u00a0250":    "without marks for thousands",
		"id;prompt;expected\n1;Sum?;1 250,5":       "without marks for thousands",
		"id;prompt;expected\n1;Sum?;1'250.50":      "without marks for thousands",
		"id,prompt,expected\n1,Mean?,#DIV/0!":      "a spreadsheet's error",
		"id,prompt,expected\n1,Which?,1.23457E+11": "a spreadsheet may have rounded",
		"id,prompt,rubric\n1,Why?,Gives a reason.": "t.csv: task 1: a rubric needs a judging model",
		"id,prompt,expected\n":                     "holds no rows",
	} {
		if _, err := custom.Load(t.Context(), folder(t, "t.csv", text), custom.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// FuzzExpected checks that whatever loads as an exact or numeric value is its own right answer.
func FuzzExpected(f *testing.F) {
	for _, seed := range []string{`1e3`, `"a\r\nb"`, `[1,{"a":null}]`, `-0.0`, `"1,5"`, `1e9999`} {
		f.Add(seed, "1")
	}
	f.Fuzz(func(t *testing.T, value, other string) {
		var answer string
		if !json.Valid([]byte(value)) {
			return
		} else if json.Unmarshal([]byte(value), &answer) != nil {
			answer = value
		}
		suite, err := custom.Load(t.Context(), folder(t, "t.jsonl", `{"id": 1, "prompt": "?", "expected": `+value+`}`), custom.Options{})
		if err != nil {
			return
		}
		_, _ = suite.Grade(t.Context(), bench.Submission{TaskID: "1", Solution: other})
		if v, err := suite.Grade(t.Context(), bench.Submission{TaskID: "1", Solution: answer}); err != nil || v.Status != bench.Resolved {
			t.Errorf("%s does not match itself: %s, %v", value, v.Reason, err)
		}
	})
}

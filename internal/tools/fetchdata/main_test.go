package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

func Example() {
	rows, _ := records.Parse("rows", []byte(`{"task_id": "HumanEval/0", "solution": "pass", "is_solved": true, "test": "left out"}`))
	fmt.Println(solution(rows[0]))
	// Output: map[published:true rerun:true solution:pass task_id:HumanEval/0]
}

func TestFetchConvertsAndResumes(t *testing.T) {
	publisher := fstest.MapFS{"host/rows.json": {Data: []byte(`[{"instance_id": "a", "n": 1}, {"instance_id": "b", "n": 2}]`)}}
	server := httptest.NewServer(http.FileServerFS(publisher))
	defer server.Close()
	dir := t.TempDir()
	wanted := map[string]source{"a/some.jsonl": {"host/rows.json", only("b")}, "z.txt": {url: "host/late.txt"}}

	if err := fetch(t.Context(), server.URL+"/", dir, wanted); err == nil || !strings.Contains(err.Error(), "z.txt: host/late.txt: 404") {
		t.Errorf("with a file missing: %v", err)
	}
	delete(publisher, "host/rows.json") // so it must not be asked for again
	publisher["host/late.txt"] = &fstest.MapFile{Data: []byte("\xff as it is\r\n")}
	if err := fetch(t.Context(), server.URL+"/", dir, wanted); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"a/some.jsonl": `{"instance_id":"b","n":2}` + "\n", "z.txt": "\xff as it is\r\n"} {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestLocations(t *testing.T) {
	rows, err := records.Parse("rows", []byte(`{"instance_id": "django__django-11099", "found_files": ["a.py"], "found_entities": ["a.py:f"],
		"meta_data": {"gt_file_changes": [{"file": "b.py", "changes": {"edited_entities": ["b.py:C"]}}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	const want = "map[found_entities:[a.py:f] found_files:[a.py] gold_entities:[b.py:C] gold_files:[b.py] instance_id:django__django-11099 scored:false]"
	if got := fmt.Sprint(locations(rows[0])); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// The tests of other packages read the folder by these names.
func TestEveryFileIsOneThatTestsHave(t *testing.T) {
	for name := range files() {
		testenv.Data(t, name)
	}
}

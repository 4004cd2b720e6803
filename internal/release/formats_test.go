package release

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo/saved"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/external"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider"
)

// The samples in testdata were written by a release, and are never written again.

func read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// scratch returns the path of a copy of a sample, which opening may change.
func scratch(t *testing.T, sample string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), filepath.Base(sample))
	testenv.Check(t, os.WriteFile(path, read(t, sample), 0o600))
	return path
}

// whole checks that v still holds all that the sample file says.
func whole(t *testing.T, sample string, v any) {
	t.Helper()
	var want, got any
	data, err := json.Marshal(v)
	if err != nil || json.Unmarshal(data, &got) != nil || json.Unmarshal(read(t, sample), &want) != nil {
		t.Fatalf("%s is not JSON, or %v", sample, err)
	}
	if !holds(got, want) {
		t.Errorf("part of %s is lost; now it is:\n%s", sample, data)
	}
}

// holds reports whether got is want, but for new fields and a newer version.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		got, _ := got.(map[string]any)
		for key := range want {
			if key != "version" && !holds(got[key], want[key]) {
				return false
			}
		}
		return true
	case []any:
		got, _ := got.([]any)
		for i := range want {
			if len(got) != len(want) || !holds(got[i], want[i]) {
				return false
			}
		}
		return true
	}
	return reflect.DeepEqual(got, want)
}

func TestTrajectoryVersion1(t *testing.T) {
	var result agent.Result
	if err := json.Unmarshal(read(t, "trajectory-1.json"), &result); err != nil {
		t.Fatal(err)
	}
	whole(t, "trajectory-1.json", result)
}

func TestDatabaseVersion1(t *testing.T) { testDatabase(t, "runs-1.db", "runs-1.json") }

// Version 2 added only leases, so its sample holds the same results.
func TestDatabaseVersion2(t *testing.T) { testDatabase(t, "runs-2.db", "runs-1.json") }

func TestDatabaseVersion3(t *testing.T) { testDatabase(t, "runs-3.db", "runs-3.json") }

func TestDatabaseVersion4(t *testing.T) { testDatabase(t, "runs-4.db", "runs-4.json") }

func testDatabase(t *testing.T, sample, content string) {
	whole(t, content, resultsOf(t, openDatabase(t, scratch(t, sample))))
}

func openDatabase(t *testing.T, source string) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), source)
	testenv.Check(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

// resultsOf returns all results, and checks that each is found by its job.
func resultsOf(t *testing.T, db *store.DB) (results []bench.Result) {
	t.Helper()
	for r, err := range db.Results(t.Context(), store.Filter{}) {
		testenv.Check(t, err)
		results = append(results, r)
	}
	for _, r := range results {
		if found, err := db.Load(t.Context(), r.Job); err != nil || found.Verdict.Status != r.Verdict.Status {
			t.Errorf("task %s is no longer found by its job, so it would be paid for again: %v", r.Job.TaskID, err)
		}
	}
	return results
}

// exports checks that an export of db still says all that the lines of sample do.
func exports(t *testing.T, db *store.DB, format bench.Format, sample string) []byte {
	t.Helper()
	var out bytes.Buffer
	_, err := bench.Export(&out, format, db.Results(t.Context(), store.Filter{}))
	testenv.Check(t, err)
	if !holds(jsonLines(t, out.Bytes()), jsonLines(t, read(t, sample))) {
		t.Errorf("part of %s is lost; now it is:\n%s", sample, &out)
	}
	return out.Bytes()
}

func jsonLines(t *testing.T, data []byte) (values []any) {
	t.Helper()
	for line := range bytes.Lines(data) {
		var v any
		testenv.Check(t, json.Unmarshal(line, &v))
		values = append(values, v)
	}
	return values
}

// Only other people's tools read this format, so it is the writing that must keep.
func TestATIFVersion1(t *testing.T) {
	out := exports(t, openDatabase(t, scratch(t, "runs-4.db")), bench.FormatATIF, "atif-1.7.jsonl")
	var first struct{ Extra struct{ Version int } }
	if err := json.NewDecoder(bytes.NewReader(out)).Decode(&first); err != nil || first.Extra.Version != 1 {
		t.Errorf("extra.version is %d, and has no sample: %v", first.Extra.Version, err)
	}
}

func TestRecordingVersion1(t *testing.T) {
	recording, err := provider.LoadRecording("testdata/recording-1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	reply, err := recording.Replay("sample").Complete(t.Context(), provider.Request{
		Messages: []provider.Message{{Role: provider.RoleUser, Text: "Is A1 in stock?"}},
		Tools:    []provider.ToolSpec{{Name: "stock", Schema: json.RawMessage(`{"type":"object"}`)}}, MaxTokens: 100,
	})
	if err != nil {
		t.Fatal(err)
	}
	whole(t, "recording-1-reply.json", reply)
}

// The second sample has bases, which needed no new version.
func TestSavedRepairVersion1(t *testing.T) {
	for _, id := range []string{"20270101-075000-000aaa", "20270102-112706-519yka"} {
		run, err := saved.Dir("testdata/repairs-1").Load(id)
		if err != nil {
			t.Fatal(err)
		}
		whole(t, "repairs-1/"+id+".json", run)
	}
}

// The sample is the second one of version 1 before its verdict, saved step by step.
func TestSavedRepairVersion2(t *testing.T) {
	const id = "20270102-112706-519yka"
	run, err := saved.Dir("testdata/repairs-2").Load(id)
	ended, _ := saved.Dir("testdata/repairs-1").Load(id)
	if err != nil || run.Verdict != "" {
		t.Fatal(run.Verdict, err)
	}
	run.Verdict = ended.Verdict
	whole(t, "repairs-1/"+id+".json", run)
}

// A scaffold's version is the hash of all its fields and files, under which its results
// are stored. It may change only with the revision of package external.
func TestAgentFileVersion1(t *testing.T) {
	scaffold, err := external.Load("testdata/agent-1/agent.toml")
	if err != nil || scaffold.Version != "306f2b00" {
		t.Errorf("the scaffold has the version %q, %v", scaffold.Version, err)
	}
}

func TestPriceFileVersion1(t *testing.T) {
	prices, err := provider.LoadPrices("testdata/prices-1.json")
	want := provider.Prices{
		"some-model":                 {Input: 0.3, Output: 0.6, Cached: new(0.15)},
		"some-model@api.together.ai": {Input: 0.2, Output: 0.8},
	}
	if err != nil || !reflect.DeepEqual(prices, want) {
		t.Errorf("got %+v, %v", prices, err)
	}
}

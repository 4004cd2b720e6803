package records_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"github.com/agentsmith/agentsmith/internal/records"
)

func Example() {
	rows, _ := records.Parse("tasks.jsonl", []byte(`{"id": 1}`+"\n"+`{"id": []}`))
	for _, row := range rows {
		fmt.Printf("%q %v\n", row.ID("id"), row.Err())
	}
	// Output:
	// "1" <nil>
	// "" tasks.jsonl:2: field "id" must be a string or a number, found []
}

type row struct {
	ID    int      `json:"id" parquet:"id"`
	Text  string   `json:"text" parquet:"text"`
	Tests []string `json:"tests" parquet:"tests,list"`
}

// forms returns rows in each way of saving them.
func forms(t testing.TB, rows []row) map[string][]byte {
	var lines, zipped, columns bytes.Buffer
	for _, r := range rows {
		_ = json.NewEncoder(&lines).Encode(r)
	}
	z := gzip.NewWriter(&zipped)
	_, _ = z.Write(lines.Bytes())
	z.Close()
	if err := parquet.Write(&columns, rows); err != nil {
		t.Fatal(err)
	}
	list, _ := json.MarshalIndent(rows, "", "\t")
	return map[string][]byte{
		"lines": lines.Bytes(), "gzip": zipped.Bytes(), "parquet": columns.Bytes(), "list": list,
		"windows": []byte("\uFEFF" + strings.ReplaceAll(lines.String(), "\n", "\r\n\r\n\uFEFF")),
	}
}

func TestEveryFormReadsAlike(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (s string) {
		pieces := []string{"a", "é", "\r\n", `"`, "\\", "]", "{", ",", " ", "東"}
		for range random.IntN(8) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 30 {
		want := make([]row, 1+random.IntN(40))
		for i := range want {
			want[i] = row{i, text(), []string{text(), text()}[:random.IntN(3)]}
		}
		for form, data := range forms(t, want) {
			rows, err := records.Parse(form, data)
			var got []row
			for _, r := range rows {
				next := row{Text: r.String("text"), Tests: r.Strings("tests")}
				r.Decode("id", &next.ID, "a number")
				got = append(got, next)
			}
			if diff := cmp.Diff(want, got); diff != "" || err != nil {
				t.Fatalf("%s: %v\n%s", form, err, diff)
			}
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "f: holds no rows",
		"{}\n\n{\"a\": }":            "f:3: not valid JSON",
		"[\n{},\n{\n\"a\": 'b'}\n]":  "f:4: not valid JSON",
		"{}\n{\"a\": \"cut":          "f:2: the file ends",
		"[{}\n":                      "f:2: the file ends",
		"{}\n7":                      "f:2: want a JSON object, found 7",
		"{}\n{\"é\": “b”}":           "f:2: not valid JSON: U+201C '“' stands where a plain",
		"id\tprompt\n1\ta":           "f:1: not valid JSON: a table is read only from",
		"<html>":                     "f:1: not valid JSON",
		"PAR1 and then nothing much": "f: not a readable parquet file",
	} {
		if _, err := records.Parse("f", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: %v, want %s", text, err, want)
		}
	}
}

func TestKeyed(t *testing.T) {
	rows, _ := records.Parse("f", []byte("{\"b\": {\"tests\": \"[\\\"x\\\"]\"},\n\"a\": {\"id\": 3.0}}"))
	rows, err := rows[0].Keyed("id")
	if err != nil || len(rows) != 2 || rows[0].ID("id") != "b" || rows[0].Strings("tests")[0] != "x" || rows[1].ID("id") != "3" || rows[1].Line != 2 {
		t.Errorf("%+v, %v", rows, err)
	}
}

func TestDownloadIsMadeOnceAndOnlyGoodDataIsKept(t *testing.T) {
	t.Setenv("AGENTSMITH_CACHE", t.TempDir())
	bodies := []string{"<html>log in</html>", `{"id": 1}`}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, bodies[0])
		bodies = bodies[1:]
	}))
	defer server.Close()
	public := map[string]string{"set": server.URL + "/set?token=secret"}
	if _, err := records.Load(t.Context(), "set", public); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("a login page: %v", err)
	}
	for _, source := range []string{"Set", public["set"]} {
		if rows, err := records.Load(t.Context(), source, public); err != nil || len(rows) != 1 {
			t.Errorf("%s: %v, %v", source, rows, err)
		}
	}
	if _, err := records.Load(t.Context(), "sett", public); err == nil || !strings.Contains(err.Error(), "known data set (set)") {
		t.Errorf("a typo: %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, data := range forms(f, []row{{1, "a", []string{"b"}}}) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		rows, err := records.Parse("f", data)
		if (err == nil) == (len(rows) == 0) || err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("%d rows, %v", len(rows), err)
		}
		for _, r := range rows {
			_, _ = r.Keyed("id") // must not panic
		}
	})
}

func TestABombIsRefusedInLittleMemory(t *testing.T) {
	zip := func(text string, times int) []byte {
		var member bytes.Buffer
		z := gzip.NewWriter(&member)
		_, _ = z.Write(bytes.Repeat([]byte(text), 1<<20))
		z.Close()
		return bytes.Repeat(member.Bytes(), times)
	}
	var repeated bytes.Buffer
	type text struct {
		Text string `parquet:"text,dict"`
	}
	if err := parquet.Write(&repeated, slices.Repeat([]text{{strings.Repeat("x", 64<<10)}}, 1100)); err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	bomb := zip(" ", 1280)
	runtime.ReadMemStats(&before)
	_, err := records.Parse("bomb", bomb)
	if runtime.ReadMemStats(&after); !strings.Contains(fmt.Sprint(err), "limit of 64 MiB") || after.TotalAlloc-before.TotalAlloc > 8<<20 {
		t.Errorf("%v, after %d bytes", err, after.TotalAlloc-before.TotalAlloc)
	}
	for want, data := range map[string][]byte{"limit of 500000 rows": zip("{}", 1), "limit of 64 MiB": repeated.Bytes()} {
		if _, err := records.Parse("bomb", data); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPythonsInfinityIsANumber(t *testing.T) {
	rows, err := records.Parse("f", []byte(`{"a": "\" Infinity", "b": -Infinity}`))
	if err != nil || rows[0].String("a") != `" Infinity` || rows[0].Scalar("b") != "-1e999999" {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestNullsInAParquetListAreNothing(t *testing.T) {
	schema := parquet.NewSchema("row", parquet.Group{"tests": parquet.Optional(parquet.List(parquet.Optional(parquet.String())))})
	var columns bytes.Buffer
	writer := parquet.NewWriter(&columns, schema)
	_, err := writer.WriteRows([]parquet.Row{
		{parquet.NullValue()},
		{parquet.ValueOf("x").Level(0, 3, 0), parquet.NullValue().Level(1, 2, 0)},
	})
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	rows, err := records.Parse("f", columns.Bytes())
	got, _ := json.Marshal(rows)
	if want := `[{"tests":[]},{"tests":["x"]}]`; string(got) != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestParquetReadsAsTheSameRowsInJSONDo(t *testing.T) {
	type size struct {
		Files int `parquet:"files"`
	}
	type row struct {
		Score float64 `parquet:"score"`
		Note  *string `parquet:"note,optional"`
		Size  size    `parquet:"size"`
	}
	var columns bytes.Buffer
	if err := parquet.Write(&columns, []row{{Score: math.NaN(), Size: size{2}}, {Score: 1.5, Note: new("n")}}); err != nil {
		t.Fatal(err)
	}
	rows, err := records.Parse("f", columns.Bytes())
	got, _ := json.Marshal(rows)
	if want := `[{"note":null,"size":{"files":2}},{"note":"n","score":1.5,"size":{"files":0}}]`; string(got) != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

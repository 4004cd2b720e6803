package records_test

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/records"
)

func TestCSVKeepsWhatWasWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "é", ",", ";", "\t", `"`, "\n", " ", "1", "{"}
	cell := func() string {
		text := "x"
		for range random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 300 {
		table := [][]string{{"a", "b"}, {cell(), cell()}, {cell(), cell()}}
		var file bytes.Buffer
		w := csv.NewWriter(&file)
		w.Comma, w.UseCRLF = []rune(",;\t")[random.IntN(3)], random.IntN(2) == 0
		if err := w.WriteAll(table); err != nil {
			t.Fatal(err)
		}
		rows, err := records.Parse("t.csv", file.Bytes())
		if err != nil || len(rows) != 2 {
			t.Fatalf("%q: %d rows, %v", &file, len(rows), err)
		}
		line := 2
		for i, row := range rows {
			if row.String("a") != table[i+1][0] || row.String("b") != table[i+1][1] || row.Line != line {
				t.Fatalf("%q: line %d has %q and %q", &file, row.Line, row.String("a"), row.String("b"))
			}
			line += 1 + strings.Count(strings.Join(table[i+1], ""), "\n")
		}
	}
}

func TestColumnsAreFoundAsPeopleHeadThem(t *testing.T) {
	for heading, field := range map[string]string{
		"Check Files": "check_files", " check-files": "check_files", "Created\u00a0At": "created_at", "FAIL_TO_PASS": "FAIL_TO_PASS",
	} {
		rows, err := records.Parse("t.csv", []byte("id,"+heading+"\n1,x\n"))
		if err != nil || rows[0].String(field) != "x" {
			t.Errorf("the column %q is not the field %s: %v", heading, field, err)
		}
	}
}

func TestOnlyTypedSpacesAreDropped(t *testing.T) {
	for table, want := range map[string]string{
		"id,code\n1,    return n\n": "    return n", "id, code\n1, return n\n": "return n", "id,code\n1, \"a, b\"\n": "a, b",
		"id,code\n1, return n\n": "return n",
	} {
		rows, err := records.Parse("t.csv", []byte(table))
		if err != nil {
			t.Errorf("%q: %v", table, err)
		} else if got := rows[0].String("code"); got != want {
			t.Errorf("%q: got %q, want %q", table, got, want)
		}
	}
}

func TestACellHasTheTypeThatItsFieldWants(t *testing.T) {
	rows, err := records.Parse("t.csv", []byte("commit,scored,patch\n1234e567,TRUE,\n"))
	if err != nil {
		t.Fatal(err)
	}
	row, scored := rows[0], false
	row.Decode("scored", &scored, "true or false")
	if commit := row.String("commit"); commit != "1234e567" || !scored || row.Err() != nil {
		t.Errorf("got %q and %t, %v", commit, scored, row.Err())
	}
	if !row.Present("patch") || row.Has("patch") || row.Present("other") {
		t.Error("an empty cell is not null")
	}
}

func FuzzCSV(f *testing.F) {
	f.Add([]byte("id;b\r\n1;\"x\"\"\"\n"))
	f.Add([]byte("\ta\n0\t1e5,\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		rows, err := records.Parse("t.csv", data)
		if err != nil && !strings.HasPrefix(err.Error(), "t.csv") || err == nil && len(rows) == 0 {
			t.Errorf("%d rows, %v", len(rows), err)
		}
	})
}

func TestAMissingColumnIsAFaultOfTheHeading(t *testing.T) {
	for table, want := range map[string]string{
		"Question,Answer\nq,a\n": `q.csv:1: the heading row lacks the columns "id", "prompt"; its columns are "Question", "Answer"`,
		"\nID,Answer\n1,a\n":     `q.csv:2: the heading row lacks the column "prompt"; its columns are "ID", "Answer"`,
		"id,prompt\n1,q\n":       `q.csv:1: the heading row needs one of the columns "expected", "check"; its columns are "id", "prompt"`,
		"id,prompt\n,q\n":        `q.csv:2: field "id" is missing`,
	} {
		rows, err := records.Parse("q.csv", []byte(table))
		if err != nil {
			t.Fatal(err)
		}
		rows[0].Require("id", "prompt")
		rows[0].RequireColumn("expected", "check")
		if err := rows[0].Err(); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAWorkbookIsToBeSavedAsCSV(t *testing.T) {
	for _, name := range []string{"t.xlsx", "T.XLS", "t.ods", "t.numbers"} {
		if _, err := records.Parse(name, []byte("PK\x03\x04\x14\x00")); err == nil || !strings.Contains(err.Error(), "save the sheet as CSV") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

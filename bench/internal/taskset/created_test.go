package taskset

import (
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/tools/must"
)

func TestCreated(t *testing.T) {
	for want, values := range map[string][]string{
		"2024-03-01T10:00:00Z": {
			`"2024-03-01T10:00:00Z"`, `"2024-03-01T12:00:00+02:00"`, `"2024-03-01T10:00:00"`, `"2024-03-01 10:00:00.000"`,
			`"2024-03-01 10:00:00+00:00"`, `1709287200`, `1709287200000`, `"1709287200000"`, `1709287200000000`, `1709287200000000000`,
		},
		"2024-03-01T00:00:00Z": {`"2024-03-01"`, `20240301`},
		"0001-01-01T00:00:00Z": {`null`, `""`, `"01/03/2024"`, `0`, `-1`, `[]`, `"NaN"`, `1e300`, `1e999`},
	} {
		for _, value := range values {
			row := must.Get(records.Parse("tasks", []byte(`{"created_at": `+value+`}`)))[0]
			if got := Created(row).Format(time.RFC3339); got != want || row.Err() != nil {
				t.Errorf("%s is %s, %v; want %s", value, got, row.Err(), want)
			}
		}
	}
}

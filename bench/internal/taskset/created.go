package taskset

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/records"
)

// dateForms are those in which data sets write a date. One without a zone is in UTC.
var dateForms = []string{
	time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05 UTC",
	"2006-01-02T15:04:05", time.DateTime, time.DateOnly, "20060102",
}

// Created returns the time in a row's created_at. It is zero if the row has none that
// can be read, which is no fault: the task runs as well without.
func Created(r *records.Record) time.Time {
	var raw json.RawMessage
	r.Decode("created_at", &raw, "a date")
	text := string(raw)
	_ = json.Unmarshal(raw, &text) // a number stays as it is written
	text = strings.TrimSpace(text)
	for _, form := range dateForms {
		if t, err := time.Parse(form, text); err == nil {
			return t.UTC()
		}
	}
	// Data frames count from 1970 in seconds or in any thousandth of those. No unit
	// but the right one gives a year from 1973 to 5138.
	seconds, _ := strconv.ParseFloat(text, 64)
	for range 4 {
		if 1e8 <= seconds && seconds < 1e11 {
			return time.Unix(int64(seconds), 0).UTC()
		}
		seconds /= 1000
	}
	return time.Time{}
}

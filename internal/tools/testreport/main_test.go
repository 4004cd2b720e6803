package main

import (
	"strings"
	"testing"
)

func TestReport(t *testing.T) {
	var got strings.Builder
	report(&got, strings.NewReader(`{"Action":"output","Package":"m/a","Test":"TestOK","Output":"noise\n"}
{"Action":"pass","Package":"m/a","Test":"TestOK"}
{"Action":"output","Package":"m/a","Test":"TestDB","Output":"    db_test.go:9: missing: PostgreSQL\n"}
{"Action":"skip","Package":"m/a","Test":"TestDB"}
{"Action":"output","Package":"m/a","Test":"TestDB/sub","Output":"    db_test.go:9: missing: PostgreSQL\n"}
{"Action":"skip","Package":"m/a","Test":"TestDB/sub"}
{"Action":"output","Package":"m/a","Test":"TestBad","Output":"wrong sum\n"}
{"Action":"fail","Package":"m/a","Test":"TestBad"}
{"Action":"output","Package":"m/a","Test":"TestHang","Output":"panic: timed out\n"}
{"Action":"fail","Package":"m/a"}
`))
	if want := "wrong sum\npanic: timed out\n\n2 skipped, missing: PostgreSQL:\n  a.TestDB\n"; got.String() != want {
		t.Errorf("got %q, want %q", got.String(), want)
	}
}

package swebench_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type row map[string]any

// with returns a copy of r with more fields. A nil value removes one.
func (r row) with(fields row) row {
	r = maps.Clone(r)
	maps.Copy(r, fields)
	maps.DeleteFunc(r, func(_ string, value any) bool { return value == nil })
	return r
}

func write(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func writeRows(t testing.TB, rows ...row) string {
	t.Helper()
	var text string
	for _, r := range rows {
		text += string(must(json.Marshal(r))) + "\n"
	}
	return write(t, filepath.Join(t.TempDir(), "tasks.jsonl"), text)
}

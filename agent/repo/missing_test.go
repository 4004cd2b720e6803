package repo

import (
	"strings"
	"testing"
)

func TestMissing(t *testing.T) {
	leftOut := strings.Fields(".env app/local_settings.py api/api.pb.go data src/config.js tests/server.key generated logs src/b.js a.db")
	for log, want := range map[string]string{
		"E   ModuleNotFoundError: No module named 'app.local_settings'":                     "app/local_settings.py",
		"ImportError: cannot import name 'local_settings' from 'app' (/w/app/__init__.py)":  "app/local_settings.py",
		"FileNotFoundError: [Errno 2] No such file or directory: '/tmp/x/data/rows.csv'":    "data",
		"Error: Cannot find module './config'":                                              "src/config.js src/b.js",
		"no required module provides package ex.com/m/api; to add it:":                      "api/api.pb.go",
		"sqlite3.OperationalError: no such table: orders":                                   "a.db",
		"bash: line 1: .env: No such file or directory":                                     ".env",
		"a_test.go:9: open ../tests/server.key: no such file or directory":                  "tests/server.key",
		"main.go:3:8: package shop/generated is not in std (/go/src/shop/generated)":        "generated",
		"api/server.go:12:9: undefined: NewClient":                                          "api/api.pb.go",
		"AssertionError: the data is missing from the logs":                                 "",
		"loaded .env\nassert 4 == 3\nFileNotFoundError: No such file or directory: 'a.txt'": "",
	} {
		if got := strings.Join(missing(log, leftOut), " "); got != want {
			t.Errorf("%s: got %q, want %q", log, got, want)
		}
	}
}

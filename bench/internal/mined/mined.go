// Package mined holds what the miner and the suites that run its rows must agree
// on: the version of a row, and which parts of a repository are its tests.
package mined

import (
	"path"
	"regexp"
	"strconv"

	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/related"
)

const (
	// VersionField marks a row as mined, and holds its [Version].
	VersionField = "mined_version"
	// Version changes when a row comes to mean something else.
	Version = 1
	// GivesFix is the flag of a row whose statement quotes its fix.
	GivesFix = "gives_fix"
)

// CheckVersion leaves a fault in a row that is not a mined one of this [Version].
func CheckVersion(r *records.Record) {
	if version := r.ID(VersionField); version != strconv.Itoa(Version) { // a data frame may have made it 1.0
		r.Failf(VersionField, "is %.20s, and this release reads only version %d", version, Version)
	}
}

var (
	testFolder = regexp.MustCompile(`(?i)(^|/)(tests?|(unit|integration)[_-]?tests?|test[_-]?data|testsuite|__(tests|snapshots|mocks|fixtures)__)/`)
	testName   = regexp.MustCompile(`^(conftest\.py|tests?\.(py|rs|[cm]?[jt]s)|.*_tests?\.(rs|c|cc|cpp|exs)|.*\.(snap|golden))$`)
	codeName   = regexp.MustCompile(`\.(py[xi]?|go|rs|[cm]?[jt]sx?|vue|svelte|java|kts?|scala|groovy|clj[cs]?|rb|php|[ch](pp|xx)?|cc|hh|` +
		`cs|fs|swift|mm?|exs?|erl|hs|ml|lua|p[lm]|[Rr]|jl|dart|zig|nim|sh|bash|sql)$`)
)

// IsTest reports whether all of a file belongs to the tests, as their code or their data.
func IsTest(file string) bool {
	return related.IsTest(file) || testFolder.MatchString(file) || testName.MatchString(path.Base(file))
}

// IsCode reports whether a file is source code other than the tests'.
func IsCode(file string) bool { return codeName.MatchString(file) && !IsTest(file) }

// Package testversion ties a suite's version to its prompts and its grader.
//
// Stored results are reused for as long as a suite's version stays the same, so
// a change that forgets the version mixes results that cannot be compared. The
// version is not simply a hash, since then tidying the grader would throw away
// results that were paid for. A test pins the hashes instead, and whoever
// changes them decides what that means for the version.
package testversion

import (
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/tools/must"
)

// A Pin is a suite's version, with the hashes that it was last found right for.
type Pin struct{ Version, Prompts, Grader string }

const advice = `this suite's version is pinned as
	%#v
and is now
	%#v
If Prompts differs, a model is told something else: give the suite a new version, so that stored results are not reused.
If Grader differs and some verdict can change, raise the number after the version's "+", or add "+1": stored solutions are then graded again.
If the grader was only tidied, keep the version. In each case, put the new pin in this test.`

// Check fails if suite no longer matches want. Its prompts are all that the
// problems of its tasks tell a model, with and without run_tests, so a small
// suite with one task of each kind will do. Its grader is the files that the
// patterns match, apart from Go's tests.
func Check(t *testing.T, suite bench.Suite, want Pin, patterns ...string) {
	t.Helper()
	listing := must.Get(suite.List(t.Context(), bench.Query{}))
	var prompts, grader []string
	for _, task := range listing.Tasks {
		for _, without := range [][]string{nil, {"run_tests"}} {
			p := must.Get(suite.Prepare(t.Context(), bench.Setup{TaskID: task.ID, Without: without}))
			if p.Close != nil {
				defer p.Close() //nolint:errcheck // the prompts are in hand by then
			}
			prompts = append(prompts, p.Statement, p.Instructions, p.Example, p.Reminder, p.Language)
			for _, tool := range p.Tools {
				spec := tool.Spec()
				prompts = append(prompts, spec.Name, spec.Description, string(spec.Schema))
			}
		}
	}
	for _, pattern := range patterns {
		for _, name := range must.Get(filepath.Glob(pattern)) {
			if isTest, _ := filepath.Match("*_test.go", filepath.Base(name)); !isTest {
				grader = append(grader, Code(name, must.Get(os.ReadFile(name))))
			}
		}
	}
	if got := (Pin{listing.Version, records.Hash(prompts), records.Hash(grader)}); got != want {
		t.Errorf(advice, want, got)
	}
}

// Code returns what counts of a source file. Go's comments and layout do not.
func Code(name string, source []byte) (code string) {
	if filepath.Ext(name) != ".go" {
		return string(source)
	}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile(name, -1, len(source)), source, nil, 0)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		code += kind.String() + text
	}
	return code
}

package locbench

import (
	"slices"
	"testing"

	"github.com/agentsmith/agentsmith/agent/locate"
)

func FuzzGoldOf(f *testing.F) {
	f.Add("--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n--- y\n+z\n\n\\ No newline at end of file\n")
	f.Add("--- \"a/\\303\"\t\n@@ -99999999999999999999,5 +0,0 @@\n-")
	f.Fuzz(func(t *testing.T, patch string) {
		gold, _ := goldOf(patch, func(path string) []locate.Symbol {
			return []locate.Symbol{{Path: path, Name: "f", Kind: "function", StartLine: 1, EndLine: 2}}
		})
		if slices.Contains(gold.Files, "") {
			t.Errorf("a change has no file: %+v", gold)
		}
	})
}

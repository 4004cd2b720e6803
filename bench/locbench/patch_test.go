package locbench

import "testing"

func FuzzChangesIn(f *testing.F) {
	f.Add("--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n--- y\n+z\n\n\\ No newline at end of file\n")
	f.Add("--- \"a/\\303\"\t\n@@ -99999999999999999999,5 +0,0 @@\n-")
	f.Fuzz(func(t *testing.T, patch string) {
		for _, c := range changesIn(patch) {
			if c.path == "" {
				t.Errorf("a change has no file: %+v", c)
			}
		}
	})
}

// Testreport runs go test with its own arguments, shows the failures and each
// package's result, and ends with the tests that were skipped, by reason.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
)

func main() {
	cmd := exec.Command("go", append([]string{"test", "-json"}, os.Args[1:]...)...)
	cmd.Stderr = os.Stderr
	events, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		report(os.Stdout, events)
		err = cmd.Wait()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "go test:", err)
		os.Exit(1)
	}
}

type event struct{ Action, Package, Test, Output string }

func report(w io.Writer, events io.Reader) {
	skipped := map[string][]string{}       // tests by reason
	held := map[string]map[string]string{} // output by package and test, until the test ends
	for lines := bufio.NewReader(events); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		var e event
		if json.Unmarshal(line, &e) != nil {
			e.Output = string(line)
		}
		if held[e.Package] == nil {
			held[e.Package] = map[string]string{}
		}
		switch tests := held[e.Package]; {
		case e.Test == "" && e.Action == "fail": // tests cut off by a panic or the timeout
			for _, output := range tests {
				fmt.Fprint(w, output)
			}
		case e.Test == "":
			if e.Output != "PASS\n" && !strings.HasPrefix(e.Output, "?") {
				fmt.Fprint(w, e.Output)
			}
		case e.Action == "output" && !strings.HasPrefix(e.Output, "=== "):
			tests[e.Test] += e.Output
		case e.Action == "fail":
			fmt.Fprint(w, tests[e.Test])
			delete(tests, e.Test)
		case e.Action == "skip":
			_, why, _ := strings.Cut(tests[e.Test], ": ")
			why, _, _ = strings.Cut(why, "\n")
			test, _, _ := strings.Cut(e.Test, "/")
			skipped[why] = append(skipped[why], path.Base(e.Package)+"."+test)
			fallthrough
		case e.Action == "pass":
			delete(tests, e.Test)
		}
	}
	for _, why := range slices.Sorted(maps.Keys(skipped)) {
		tests := slices.Compact(slices.Sorted(slices.Values(skipped[why])))
		if why == "left to make test-all" { // nothing is missing, so there is nothing to look up
			fmt.Fprintf(w, "\n%d tests that need a service, data or much time are %s.\n", len(tests), why)
			continue
		}
		fmt.Fprintf(w, "\n%d skipped, %s:\n  %s\n", len(skipped[why]), why, strings.Join(tests, " "))
	}
}

package mine

// A Reason says why a commit is no task.
type Reason string

// These reasons are known without running anything.
const (
	NoParent   Reason = "no_parent"  // the first commit, or the last that a shallow clone has
	Merge      Reason = "merge"      // a merge whose own commits are looked at instead
	NoCode     Reason = "no_code"    // it changes no source code outside the tests
	NoTests    Reason = "no_tests"   // it changes no test
	TooLarge   Reason = "too_large"  // it changes over 100 files, or its patches are over 1 MiB
	NoFix      Reason = "no_fix"     // under [Options.Untested], its message does not say that it is a fix
	Duplicate  Reason = "duplicate"  // a task has the same fix
	Incomplete Reason = "incomplete" // the clone lacks a file of the commit or of its parent
)

// These come from running the tests.
const (
	CannotRun     Reason = "cannot_run"      // the set-up fails, or no test passes with the commit
	Timeout       Reason = "timeout"         // the tests take too long, with or without the fix
	NoFailingTest Reason = "no_failing_test" // no test fails without the fix and passes with it
	Flaky         Reason = "flaky"           // some test does, but not twice
)

package repo

import (
	"fmt"

	"github.com/agentsmith/agentsmith/agent"
)

// A Fix is what came of a repair.
type Fix struct {
	Patch string
	// Applied are the patches of earlier repairs that the starting tree has already,
	// oldest first. Patch goes on top of them.
	Applied []string
	// Files are those that the patch changes. Omitted names the changes that it
	// leaves out, each with the reason.
	Files, Omitted []string
	// ChangedTests are those of Files in which it changes tests or their settings.
	// New test files are not among them. They are known once the whole patch has broken no test.
	ChangedTests []string
	// Explanation is the model's own account of the change, or else its question
	// or its reason for changing nothing.
	Explanation string
	// Subject, Cause and Change are the parts of that account. Subject is a commit's
	// first line, in the style of the repository's history. The others may be empty.
	Subject, Cause, Change string
	// Before and After are the results of the tests without the patch and with
	// it. After passes only if the original tests do, whatever the patch has done to them.
	// Each is nil if they were not run.
	Before, After *TestResult
	// Proof is set if the patch adds or changes tests, and breaks no test of the patched
	// tree.
	Proof *Proof
	Run   agent.Result

	testFiles []string // ChangedTests and the new test files
}

// A Proof is what a patch's own tests have shown.
type Proof struct {
	// Before is their result on the old code, and After that on the new.
	Before, After TestResult
	// Holds reports that some were seen to fail before and to pass after, and that
	// none fails anew. After.Mended names them, if the log does.
	Holds bool

	unloaded bool // on the old code they fail only in that they do not load
}

// Proven reports whether a test was seen to fail without the patch and to pass with
// it. That says nothing of the other tests, for which [Repo.Repair] returns an error.
func (f Fix) Proven() bool {
	if f.After != nil && f.After.panicked {
		return false
	}
	if f.Proof != nil && (f.Proof.Holds || f.Proof.fails()) {
		return f.Proof.Holds
	}
	return f.mends()
}

// mends reports whether the patch mends a test as it was.
func (f Fix) mends() bool {
	return f.After != nil && !f.Before.Passed && (f.After.Passed || len(f.After.Mended) > 0)
}

// fails reports whether some of the patch's own tests fail with it.
func (p *Proof) fails() bool { return len(p.After.Broken) > 0 }

// These errors of [Repo.Repair] all match [agent.ErrNoAnswer].
var (
	// ErrTestsFail means that the model stands by a patch which breaks no test, but with
	// which some of those that were given still fail.
	ErrTestsFail = fmt.Errorf("%w: the tests still fail", agent.ErrNoAnswer)

	// ErrTestsChanged means that the model stands by a patch with which the tests pass
	// only because it changes or skips some. The issue may call for that, which is for
	// a person to judge: the Failures of [Fix.After] name the tests.
	ErrTestsChanged = fmt.Errorf("%w: the patch needs tests changed", agent.ErrNoAnswer)

	// ErrDeclined means that the model made no change, whether it saw no need or found no
	// fix. ErrQuestion means that it needs an answer from the user. [Fix.Explanation] has its words.
	ErrDeclined = fmt.Errorf("%w: the model made no change", agent.ErrNoAnswer)
	ErrQuestion = fmt.Errorf("%w: the model has a question", agent.ErrNoAnswer)
)

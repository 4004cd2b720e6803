// Package swebench is the SWE-bench suite: real issues in real repositories,
// fixed with a patch and graded by hidden tests.
//
// [Load] reads task files, and the rows of the classic, version 5 and Live data
// sets and of package mine. Each task runs in a container of its official image,
// or, with [Options.Repos], in a checkout with an interpreter of the user's.
//
// [Suite.Grade] applies a patch in a fresh sandbox, runs the hidden tests and
// judges their log by the official harness's rules. [Suite.GradeLog] judges a
// log that exists already. A failure is the model's only if the environment can
// pass: where the gold patch fails too, the verdict is an error.
//
// [RunTests] makes one such run for a row whose lists of tests are still to be found.
//
// With a data set's rows, the agent sees neither the hidden tests, the gold
// patch, the hints nor any later commit. A task file's tests are the agent's to
// run, and its verdict says so.
package swebench

// Package mine turns a repository's history into a benchmark.
//
// [Run] looks at each commit that changes both code and tests, the newest first. The
// commit becomes a task if some test fails with the new tests alone and passes with
// the whole commit, in two fresh sandboxes each. Those runs are made by the grader of
// package swebench, so a task passes its gold patch as it did when it was mined.
//
// The rows have the shape of SWE-bench-Live's. Packages swebench and locbench load
// them, given the repository as their option Repos.
//
// The repository is only read, and all of its code runs in the sandbox. Nothing is
// installed: the tests use the repository's virtualenv and node_modules and the
// host's toolchains, or else a container's.
package mine

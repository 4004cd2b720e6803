// Package project turns a specification into a tested Python project.
//
// A [Generator] asks a model for [Files], runs their pytest tests in a sandbox,
// and hands a failure back for repair, keeping the best version so far. With a
// [Library] it first adds passages from your documents to the prompt. A [Tester]
// also runs hidden tests, which a project's own pytest settings cannot reach.
//
// Packages come from the sandbox's interpreter, which needs pytest, and coverage
// to measure coverage. The sandbox's configuration can add packages, but none that
// a project asks for is installed. Nothing of a project runs on the host.
package project

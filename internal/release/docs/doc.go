// Package docs has only tests. They hold README.md, CONTRIBUTING.md, CHANGELOG.md and
// the pages in docs to the code: Go is type-checked, commands are run, sample files
// are read, and links, names and flags must exist.
//
// When a page gains a snippet that needs something, give it here:
//
//   - a name that Go leaves free, in testdata/prelude.go;
//   - a file that a command reads, in testdata/fixtures.sh;
//   - an address or a placeholder, in standIns;
//   - a command that cannot run in a test, in notRun, with the reason.
package docs

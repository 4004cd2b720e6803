// Package locate finds the files and functions that an issue is about.
//
// [Build] indexes a tree of files: Python, Go, TypeScript, JavaScript, Rust, Java, C
// and C++ as symbols joined by calls, imports, inheritance and containment, and other
// text file by file. [BuildDir] adds what a clone's history says of its files. A
// [Locator] ranks the index for an issue. Its zero value needs no model:
//
//	index, err := locate.Build(ctx, root.FS(), locate.Options{})
//	found, err := locate.Locator{}.Locate(ctx, index, issue)
//
// An agent takes [Result.Suspects] in its first prompt and [Index.Tools] among
// its tools. [Rewrite] repairs a function without an agent's loop. [BuildWorkspace]
// indexes a tree in a sandbox, and its tools follow the agent's edits.
// [Locator.TrainingChat] makes the examples from which a small model learns to help.
//
// All languages but Go are parsed by tree-sitter, which needs cgo. Without it they are
// ranked by file alone, and [Result.Warnings] says so.
package locate

// Package locate finds the files and functions that an issue is about.
//
// [Build] indexes a tree of files: Python and Go as symbols joined by calls,
// imports, inheritance and containment, and other text file by file. A
// [Locator] ranks the index for an issue. Its zero value needs no model:
//
//	index, err := locate.Build(ctx, root.FS(), locate.Options{})
//	found, err := locate.Locator{}.Locate(ctx, index, issue)
//
// An agent takes [Result.Suspects] in its first prompt and [Index.Tools] among
// its tools. [Rewrite] repairs a function without an agent's loop. For a tree
// that exists only in a sandbox, build the index from a [Snapshot].
//
// Python is parsed by tree-sitter, which needs cgo. Without it Python is
// ranked by file alone, and [Result.Warnings] says so.
package locate

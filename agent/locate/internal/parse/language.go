package parse

import (
	"path"
	"strings"
)

// A Language says how a file is read. Saved caches hold its value.
type Language uint8

// The languages.
const (
	Text    Language = iota // prose, configuration and data
	Source                  // code without a parser here
	Ignored                 // binary, or text in which no fault is ever repaired
	Go
	Python
	// These are read by the files in the folder queries.
	TypeScript
	TSX // JavaScript too
	Rust
	Java
	C
	Cpp // the headers of C too, since their name does not tell
)

// LanguageOf tells a file's language by its name.
func LanguageOf(name string) Language {
	switch strings.ToLower(path.Ext(name)) {
	case ".py", ".pyw":
		return Python
	case ".go":
		return Go
	case ".ts", ".mts", ".cts":
		return TypeScript
	case ".tsx", ".js", ".jsx", ".mjs", ".cjs":
		return TSX
	case ".rs":
		return Rust
	case ".java":
		return Java
	case ".c":
		return C
	case ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx":
		return Cpp
	case ".cs", ".cu", ".dart", ".ex", ".f", ".f90", ".hs", ".jl", ".kt", ".lua", ".m", ".ml", ".php", ".pl", ".pxd", ".pyx",
		".r", ".rb", ".scala", ".sh", ".svelte", ".swift", ".vue", ".zig":
		return Source
	case ".a", ".bin", ".bz2", ".class", ".dll", ".eps", ".exe", ".gif", ".gz", ".ico", ".jar", ".jpeg", ".jpg", ".lock",
		".map", ".mo", ".npy", ".npz", ".o", ".parquet", ".pdf", ".pkl", ".png", ".po", ".pyc", ".so", ".sum", ".svg",
		".ttf", ".wasm", ".whl", ".woff", ".woff2", ".xz", ".zip":
		return Ignored
	}
	return Text
}

// Family returns one language for those whose code can call each other's: [TypeScript]
// for [TSX], and [C] for [Cpp].
func (l Language) Family() Language {
	switch l {
	case TSX:
		return TypeScript
	case Cpp:
		return C
	}
	return l
}

// HasParser reports whether the language is read by its definitions.
func (l Language) HasParser() bool { return l >= Go }

// NeedsCgo reports whether its parser is tree-sitter.
func (l Language) NeedsCgo() bool { return l >= Python }

// Queried reports whether a file of queries describes it.
func (l Language) Queried() bool { return l >= TypeScript }

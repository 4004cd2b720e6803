package repo

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// absence matches how compilers, interpreters and tools say that something is not there.
	absence = regexp.MustCompile(`no such file|not ?found|not exist|enoent|no module named|cannot import name|no matching files|` +
		`(can't|cannot|could not|couldn't|unable to|failed to) (find|open|load|read|resolve|stat|access|locate)|` +
		`is not in std|no required module|no rule to make|missing|exists\(|is_?file\(`)
	pathLike = regexp.MustCompile(`[^\s'"‘’“”` + "`" + `:;,()<>\[\]{}=]+`)
)

// missing returns those of the paths in leftOut that a log says are not there.
func missing(log string, leftOut []string) []string {
	if len(leftOut) == 0 {
		return nil
	}
	files, modules := map[string]bool{}, map[string]bool{}
	for line := range strings.Lines(log) {
		if len(line) > 2000 || !absence.MatchString(strings.ToLower(line)) {
			continue
		}
		for _, word := range pathLike.FindAllString(line, -1) {
			// A bare word is prose, unless it is quoted or is a message's subject.
			named := strings.ContainsAny(word, "/.") || strings.Contains(line, word+":") ||
				strings.Contains(line, "'"+word+"'") || strings.Contains(line, `"`+word+`"`)
			if !named {
				continue
			}
			for element := range strings.SplitSeq(strings.TrimRight(word, "."), "/") {
				files[element] = true
			}
			if !strings.Contains(word, "/") { // pkg.local_settings
				modules[word[strings.LastIndex(word, ".")+1:]] = true
			}
		}
	}
	undefined := strings.Contains(log, ": undefined: ")
	noDatabase := strings.Contains(log, "no such table") || strings.Contains(log, "unable to open database")
	asked := func(name string) bool {
		base, ext := path.Base(name), path.Ext(name)
		stem := strings.TrimSuffix(base, ext)
		switch ext {
		case ".go": // Go names the package, or only what the file would define
			return files[base] || files[path.Base(path.Dir(name))] || undefined
		case ".db", ".sqlite", ".sqlite3": // SQLite names no file
			return files[base] || noDatabase
		case "", ".py", ".pyx", ".js", ".mjs", ".cjs", ".ts", ".json", ".rb", ".rs":
			return files[base] || stem != "" && (modules[stem] || files[stem])
		}
		return files[base]
	}
	found := slices.DeleteFunc(slices.Clone(leftOut), func(name string) bool { return !asked(name) })
	// What a compiler wrote beside its sources is needed together, and the log names only the first.
	compiled := func(name string) bool {
		return path.Ext(name) == ".js" && slices.ContainsFunc(found, func(other string) bool {
			return path.Ext(other) == ".js" && path.Dir(other) == path.Dir(name) && path.Dir(name) != "."
		})
	}
	return slices.DeleteFunc(slices.Clone(leftOut), func(name string) bool { return !slices.Contains(found, name) && !compiled(name) })
}

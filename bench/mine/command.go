package mine

// This file turns the command that a user types into one that reports each test.
// Pytest and Go need no change, since the grader asks them through their environment.

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/shell"
)

const (
	// starts matches what stands before a program that a command runs.
	starts = `(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*(?:(?:npx|yarn|pnpm|bunx|(?:npm|pnpm) exec|cross-env|env|node)\s+(?:(?:-\S+|\w+=\S*)\s+)*)*(?:\S*/)?`
	// ends matches what follows a word.
	ends = `(?:$|[\s;&|)])`
)

// A runner has an option that goes after the first group of its pattern.
type runner struct {
	pattern *regexp.Regexp
	option  string
}

var (
	jest    = runner{regexp.MustCompile(`(` + starts + `(?:jest(?:\.js)?|react-scripts test))` + ends), "--verbose=true"}
	vitest  = runner{regexp.MustCompile(`(` + starts + `vitest(?: run)?)` + ends), "--reporter=verbose"}
	runners = []runner{
		jest, vitest,
		{regexp.MustCompile(`(-m ?unittest(?: discover)?)` + ends), "-v"},
		{regexp.MustCompile(`(\bmanage\.py test)` + ends), "-v 2"},
		{regexp.MustCompile(`(\bcargo(?: \+\S+)? test)` + ends), "--no-fail-fast"},
	}
	packageScript = regexp.MustCompile(`^(?:(npm) (?:run(?:-script)? )?|(?:yarn|pnpm) (?:run )?)([\w:.-]+)( --(?: [^;&|\n]*)?)?$`)
	// quiet matches the options with which cargo and unittest name no test.
	quiet = regexp.MustCompile(`((?:\bcargo(?: \+\S+)? test|-m ?unittest)\b[^;&|\n]*?) (?:-q|--quiet)(` + ends + `)`)
	// summary matches pytest's -r, alone or after other letters. On the command line it wins over PYTEST_ADDOPTS.
	summary = regexp.MustCompile(`(\bpy\.?test\b[^;&|\n]*? -[vqsxl]*r) ?[fEsxXpPaANw]+(` + ends + `)`)
)

// verbose returns a test command with the options by which its runners go through
// all tests and name each. Scripts are those of package.json.
func verbose(command string, scripts map[string]string) string {
	command = quiet.ReplaceAllString(strings.TrimSpace(command), "$1$2")
	command = summary.ReplaceAllString(command, "${1}fEpxX$2")
	if match := packageScript.FindStringSubmatch(command); match != nil && scripts[match[2]] != "" {
		script := scripts[match[2]]
		last := script[strings.LastIndexAny(script, ";&|")+1:] // which is what gets the arguments
		for _, r := range []runner{jest, vitest} {
			switch {
			case !r.pattern.MatchString(last) || r.isIn(command+" "+last):
			case match[1] == "npm" && match[3] == "":
				return command + " -- " + r.option
			default:
				return command + " " + r.option
			}
		}
		return command
	}
	for _, r := range runners {
		if !r.isIn(command) {
			command = r.addTo(command)
		}
	}
	return command
}

// isIn reports whether a command has the runner's option already. Only for some does a repeat matter.
func (r runner) isIn(command string) bool {
	return strings.HasPrefix(r.option, "--") && strings.Contains(command, strings.TrimSuffix(r.option, "=true"))
}

func (r runner) addTo(command string) string {
	for _, at := range slices.Backward(r.pattern.FindAllStringSubmatchIndex(command, -1)) {
		command = command[:at[3]] + " " + r.option + command[at[3]:]
	}
	return command
}

var (
	maven  = regexp.MustCompile(starts + `mvnw?` + ends)
	gradle = regexp.MustCompile(starts + `gradlew?` + ends)
)

// reportCommands returns the commands that remove old JUnit reports and print new
// ones, or none if the test command writes no such reports.
func reportCommands(command, glob string) (remove, show []string, err error) {
	if maven.MatchString(command) {
		glob = cmp.Or(glob, "*target/*-reports/TEST-*.xml")
	} else if gradle.MatchString(command) {
		glob = cmp.Or(glob, "*build/test-results/*TEST-*.xml")
	}
	if glob == "" {
		return nil, nil, nil
	}
	if !filepath.IsLocal(glob) {
		return nil, nil, fmt.Errorf("the JUnit reports %s must lie in the repository, and be named from its top directory", glob)
	}
	glob = strings.ReplaceAll(filepath.ToSlash(filepath.Clean(glob)), "**/", "*")
	find := "find . -type f -name '*.xml' -path " + shell.Quote("./"+glob)
	// Reports that git tracks are the data of some test.
	untracked := find + ` ! -exec sh -c 'git ls-files --error-unmatch -- "$0" >/dev/null 2>&1' {} ';'`
	return []string{untracked + " -delete"}, []string{untracked + " -exec cat {} ';'"}, nil
}

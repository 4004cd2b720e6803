package release

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// mayImport lists, for each part of the module, the others that it may import.
// A name with "/*" stands for the packages below it. The module's internal
// packages are open to all.
var mayImport = map[string]string{
	"provider": "", "provider/*": "provider provider/*",
	"sandbox": "", "sandbox/*": "sandbox sandbox/*",
	"extract": "provider",
	"agent":   "extract sandbox provider",
	"agent/*": "agent agent/* extract sandbox provider",
	"mcp":     "agent sandbox provider",
	"bench":   "agent extract sandbox provider",
	"bench/*": "bench bench/* agent agent/* extract sandbox sandbox/* provider provider/*",
}

func part(name string) string {
	top, rest, _ := strings.Cut(name, "/")
	if rest == "" || strings.HasPrefix(rest, "internal/") && top != "bench" && top != "sandbox" && top != "provider" {
		return top
	}
	return top + "/*"
}

func TestImportsRunOneWay(t *testing.T) {
	for _, p := range list(t, "./...") {
		name, _ := short(p.ImportPath)
		if p.ImportPath == module || strings.HasPrefix(name, "internal/") || strings.HasPrefix(name, "examples/") {
			continue
		}
		allowed, known := mayImport[part(name)]
		if !known {
			t.Errorf("%s has no place in the import rules", name)
		}
		for _, path := range p.Imports {
			other, ours := short(path)
			top, _, _ := strings.Cut(name, "/")
			private := strings.HasPrefix(other, "internal/") || strings.HasPrefix(other, top+"/internal/")
			if ours && !private && !slices.Contains(strings.Fields(allowed), part(other)) {
				t.Errorf("%s imports %s", name, other)
			}
		}
	}
}

func TestTheCoreLinksNothingHeavy(t *testing.T) {
	heavy := regexp.MustCompile(`containerd|docker|moby|opencontainers|temporal|sqlite|pgx|parquet|tree-sitter|grpc|anthropic|openai-go|opentelemetry|go-github|gitea|^database/sql$|^testing$`)
	for _, p := range list(t, "-deps", "./agent", "./provider/openai", "./sandbox/rlimit") {
		if heavy.MatchString(p.ImportPath) || len(p.CgoFiles) > 0 && !p.Standard {
			t.Errorf("agent, provider/openai or sandbox/rlimit links %s", p.ImportPath)
		}
	}
}

// The forges' SDKs are large, and a repair needs neither.
func TestRepairAndForgeStandApart(t *testing.T) {
	for importer, other := range map[string]string{"agent/repo": "agent/repo/forge", "agent/repo/forge": "agent/repo"} {
		for _, p := range list(t, "-deps", "./"+importer) {
			if p.ImportPath == module+"/"+other {
				t.Errorf("%s links %s", importer, other)
			}
		}
	}
}

func TestEveryPackageHasACommentAndAnExample(t *testing.T) {
	for _, p := range list(t, "./...") {
		runnable := regexp.MustCompile(`(?s)\nfunc Example\w*\(\) \{.*// (Unordered o|O)utput:`)
		switch name, _ := short(p.ImportPath); name {
		case "bench/temporal", "sandbox/containerd", "sandbox/docker": // an example cannot skip for want of a server
			runnable = regexp.MustCompile(`\nfunc Example`)
		}
		if p.Doc == "" {
			t.Errorf("%s has no package comment", p.ImportPath)
		}
		hasExample := slices.ContainsFunc(slices.Concat(p.TestGoFiles, p.XTestGoFiles), func(file string) bool {
			source, _ := os.ReadFile(filepath.Join(p.Dir, file))
			return runnable.Match(source)
		})
		if p.Name != "main" && !hasExample && !slices.Equal(p.GoFiles, []string{"doc.go"}) {
			t.Errorf("%s has no runnable example", p.ImportPath)
		}
	}
}

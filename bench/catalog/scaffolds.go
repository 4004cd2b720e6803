package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/external"
	"github.com/agentsmith/agentsmith/bench/locbench"
	"github.com/agentsmith/agentsmith/bench/projects"
	"github.com/agentsmith/agentsmith/provider"
)

// ErrNoScaffold is matched by the error for a name that stands for no scaffold.
var ErrNoScaffold = errors.New("there is no scaffold")

// scaffolds returns those with a plain name. Dense is among them only to be listed.
func scaffolds() []bench.Scaffold {
	library, _ := project.NewLibrary(context.Background(), projects.Documents(), project.LibraryOptions{}) // they are part of the program
	return append([]bench.Scaffold{
		bench.CodeAct(), bench.OneShot(), bench.NativeTools(), bench.Bash(), bench.BestOf(4, bench.CodeAct()),
		external.MiniSWEAgent(), external.MiniSWEAgentText(),
		bench.Reference(), bench.Empty(),
		locbench.CodeAct(), locbench.Rewrite(),
		projects.ZeroShot(), projects.Retrieval(library), projects.Healing(nil),
	}, append(locbench.Scaffolds(), locbench.Dense(nil, ""))...)
}

// ScaffoldNames returns the plain names that [Scaffold] takes.
func ScaffoldNames() (names []string) {
	for _, s := range scaffolds() {
		names = append(names, s.Name)
	}
	return names
}

// Scaffold returns the scaffold of that name. Besides [ScaffoldNames] it takes:
//
//	retrieval:DIR, healing:DIR  with the documents in DIR
//	best-of-N, best-of-N:NAME   the best of N runs of codeact, or of that scaffold
//	baseline:DIR                which hands in the projects in DIR
//	dense:PROVIDER:MODEL        with the embedding model that embedder returns
//	FILE.toml                   the outside agent that this file describes; see package external
//
// Without an embedder, dense is no scaffold.
func Scaffold(ctx context.Context, name string, embedder func(spec string) (provider.Embedder, error)) (s bench.Scaffold, err error) {
	kind, arg, _ := strings.Cut(name, ":")
	retrieving := map[string]func(*project.Library) bench.Scaffold{"retrieval": projects.Retrieval, "healing": projects.Healing}[kind]
	branches, _ := strconv.Atoi(strings.TrimPrefix(kind, "best-of-")) // 0 if it is no number
	switch {
	case branches > 0 && kind == fmt.Sprint("best-of-", branches) && name != kind+":":
		s, err = Scaffold(ctx, cmp.Or(arg, "codeact"), embedder)
		s = bench.BestOf(branches, s)
	case arg != "" && kind == "dense" && embedder != nil:
		var model provider.Embedder
		model, err = embedder(arg)
		s = locbench.Dense(model, arg)
	case arg != "" && kind == "baseline":
		s, err = projects.Baseline(arg)
	case arg != "" && retrieving != nil:
		var library *project.Library
		library, err = project.LoadLibrary(ctx, arg, project.LibraryOptions{})
		s = retrieving(library)
	case strings.HasSuffix(strings.ToLower(name), ".toml"):
		s, err = external.Load(name)
	default:
		all := scaffolds()
		i := slices.IndexFunc(all, func(s bench.Scaffold) bool { return s.Name == name })
		if i < 0 || kind == "dense" {
			return s, fmt.Errorf("%w %q: want one of %s, or an agent's FILE.toml", ErrNoScaffold, name, strings.Join(ScaffoldNames(), ", "))
		}
		s = all[i]
	}
	s.Name = name // so that a worker or a replay finds it again
	return s, err
}

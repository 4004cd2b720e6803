package agent

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

// The most packages, hosts and paths that a prompt names. Every request pays for them.
const maxPackages, maxHosts, maxPaths = 20, 20, 6

const maxPathLength = 200

// wellKnown are the packages that a model is likeliest to reach for. They are named
// first, so that a long list does not lose them.
var wellKnown = strings.Fields(`numpy pandas scipy matplotlib sklearn sympy polars pyarrow duckdb statsmodels seaborn torch
	networkx PIL cv2 requests httpx bs4 lxml yaml openpyxl pypdf pydantic sqlalchemy fastapi flask django pytest`)

// useless are the installers that come with Python, and what careless packages leave about.
var useless = strings.Fields("pip setuptools pkg_resources wheel easy_install sitecustomize bin docs examples test tests LICENSE")

// environment describes a sandbox to the model. The text is the same for all the
// sandboxes of one configuration: recordings find their replies by the request, and
// providers cache its start.
func environment(info sandbox.Info) string {
	if info.PythonVersion == "" {
		return ""
	}
	first := "The sandbox has Python " + clip.Line(info.PythonVersion, 20)
	if packages := importable(info); len(packages) > 0 {
		first += " with " + clip.List(packages, maxPackages)
	} else if info.Imports == nil {
		first += " with only the standard library"
	}
	switch {
	case info.Network:
		first += "; the network is reachable"
	case len(info.AllowHosts) > 0:
		first += "; the network reaches only " + clip.List(info.AllowHosts, maxHosts) + ", through the HTTP proxy that is already set"
	case slices.Contains(info.Guards, sandbox.GuardNetwork):
		first += "; there is no network, so no pip install"
	}
	sentences := append([]string{first}, fileSentences(info)...)
	if l := info.Limits; l.Time > 0 && l.Memory > 0 {
		sentences = append(sentences, fmt.Sprintf("A step may use %g s and %d MiB", l.Time.Seconds(), l.Memory>>20))
	}
	return strings.Join(sentences, ". ") + "."
}

// importable returns the third-party packages that steps may import.
func importable(info sandbox.Info) []string {
	var first, rest []string
	for _, name := range info.Packages {
		switch {
		case slices.Contains(useless, name) || strings.HasSuffix(name, "__mypyc") || !mayImport(info.Imports, name):
		case slices.Contains(wellKnown, name):
			first = append(first, name)
		default:
			rest = append(rest, clip.Line(name, 64))
		}
	}
	return append(first, rest...)
}

// mayImport reports whether an allowlist admits a module, or some module in it if
// it is named without dots.
func mayImport(globs []string, module string) bool {
	return globs == nil || slices.ContainsFunc(globs, func(glob string) bool {
		top, _, _ := strings.Cut(glob, ".")
		whole, _ := path.Match(glob, module) // a malformed glob admits nothing
		part, _ := path.Match(top, module)
		return whole || part
	})
}

// fileSentences says where code may read and write, and what becomes of its files.
func fileSentences(info sandbox.Info) []string {
	place, fate := "the working directory", "end with the sandbox"
	if info.Workspace != "" && !isTemporary(info.Workspace) { // where names are random
		place += ", " + clip.Line(info.Workspace, maxPathLength) + ","
	}
	if info.HostWorkspace != "" {
		fate = "are kept"
	}
	sentences := []string{"Files in " + place + " " + fate}
	if paths := stablePaths(info, info.Read); paths != nil {
		sentences = append(sentences, "You can also read "+clip.List(paths, maxPaths))
	}
	if paths := stablePaths(info, info.Write); paths != nil {
		sentences = append(sentences, "You can also write "+clip.List(paths, maxPaths))
	}
	return sentences
}

// stablePaths returns names for paths that are the same in every run. A program that
// copies a repository puts its helpers beside the copy, in a directory of a random name.
// Those are named from the working directory, or not at all if that is mounted elsewhere.
func stablePaths(info sandbox.Info, paths []string) (names []string) {
	scratch := filepath.Dir(info.HostWorkspace)
	prefix := filepath.ToSlash(strings.TrimPrefix(scratch, filepath.VolumeName(scratch))) + "/"
	for _, name := range paths {
		if rest, ok := strings.CutPrefix(name, prefix); ok && isTemporary(scratch) {
			if info.Workspace != info.HostWorkspace {
				continue
			}
			name = "../" + rest
		}
		names = append(names, clip.Line(name, maxPathLength))
	}
	return names
}

// isTemporary reports whether name lies inside the host's temporary directory.
func isTemporary(name string) bool {
	temp, _ := filepath.Abs(os.TempDir())
	resolved, _ := filepath.EvalSymlinks(temp)
	const slash = string(filepath.Separator)
	return strings.HasPrefix(name, temp+slash) || resolved != "" && strings.HasPrefix(name, resolved+slash)
}

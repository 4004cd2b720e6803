package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

// LoadConfig returns the servers of a JSON file as editors and other MCP hosts write
// it, in the file's order and without those that are disabled:
//
//	{"mcpServers": {
//		"files":   {"command": "python", "args": ["${workspaceFolder}/files.py"], "env": {"ROOT": "~/notes"}},
//		"tickets": {"url": "https://example.com/mcp", "headers": {"Authorization": "Bearer ${TOKEN}"}}
//	}}
//
// The lists "includeTools" and "excludeTools", also under the names that other
// hosts give them, become [Config.Include] and [Config.Exclude]. A server with a URL gets
// a [Config.OAuth] unless it has an Authorization header or turns that off. Set its
// Visit to let a person sign in.
//
// ${NAME}, ${env:NAME} and ${NAME:-default} stand for environment variables, and
// ${input:ID} for the variable MCP_INPUT_ID. ${workspaceFolder} is the project in which
// the file lies, as .vscode/mcp.json or .mcp.json does, or else the working directory.
// Of a file with a section for each project, the working directory's section counts.
//
// No other file is read but those that it names as an "envFile". The file names
// programs to run, so read only one that you trust.
func LoadConfig(path string) ([]Config, error) {
	data, err := textfile.Read(path, 64<<20) // Claude Code keeps its history in the same file
	if err == nil && !json.Valid(data) {
		data, err = textfile.PlainJSON(path, data)
	}
	if err != nil {
		return nil, fmt.Errorf("mcp: %w", err)
	}
	at, err := placeOf(path)
	if err != nil {
		return nil, fmt.Errorf("mcp: %w", err)
	}
	configs, offset, err := parseConfig(data, at)
	if err != nil {
		return nil, fmt.Errorf("mcp: %w", textfile.At(path, textfile.Line(data, offset), err))
	}
	return configs, nil
}

// A place is where a file is read, which gives its paths and variables their meaning.
type place struct {
	cwd     string
	home    string // empty if it is unknown
	project string // to which the file belongs; empty for a user's own file
	folder  string // the name of the file's folder, which tells its editor
}

// projectFolders are those in which editors keep a project's settings.
var projectFolders = []string{".amazonq", ".claude", ".cursor", ".devcontainer", ".gemini", ".kilocode", ".roo", ".vscode", ".windsurf", ".zed"}

func placeOf(path string) (place, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return place{}, err
	}
	path, err = filepath.Abs(path)
	dir, name := filepath.Dir(path), filepath.Base(path)
	at := place{cwd: cwd, folder: filepath.Base(dir)}
	at.home, _ = os.UserHomeDir() // only a file that refers to it needs one
	switch {
	case slices.Contains(projectFolders, at.folder):
		at.project = filepath.Dir(dir)
	case name == ".mcp.json" || filepath.Ext(name) == ".code-workspace":
		at.project = dir
	}
	if sameFolder(at.project, at.home) {
		at.project = ""
	}
	return at, err
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// parseConfig returns an error with its place in data.
func parseConfig(data []byte, at place) (configs []Config, offset int, err error) {
	file, err := readSections(asObject(data), at.cwd)
	if err != nil {
		return nil, 0, err
	}
	for name, raw := range file.servers.FromOldest() {
		if !file.enables(name) {
			continue
		}
		config, disabled, err := parseEntry(raw, &expander{place: at, inputs: file.Inputs, braces: file.opencode})
		if err != nil {
			return nil, max(bytes.Index(data, raw), 0), fmt.Errorf("server %q: %w", name, err)
		}
		config.Name = name
		if !disabled {
			configs = append(configs, config)
		}
	}
	return configs, 0, nil
}

// sections are what a file says about servers, wherever its editor puts that.
type sections struct {
	servers  object
	opencode bool
	// These stand beside the servers.
	Inputs   []input  `json:"inputs"`             // VS Code
	Allowed  []string `json:"allowed"`            // Gemini CLI
	Excluded []string `json:"excluded"`           // Gemini CLI
	Disabled []string `json:"disabledMcpServers"` // Claude Code
}

func (s sections) enables(name string) bool {
	return (s.Allowed == nil || slices.Contains(s.Allowed, name)) && !slices.Contains(s.Excluded, name) && !slices.Contains(s.Disabled, name)
}

// serverKeys lead to the servers: of most hosts; of VS Code in its mcp.json, settings,
// workspaces and containers; of Zed; and of Amp.
var serverKeys = []string{
	"mcpServers", "servers", "mcp/servers", "mcp.servers", "settings/mcp/servers", "customizations/vscode/mcp/servers", "context_servers", "amp.mcpServers",
}

func readSections(file object, cwd string) (s sections, err error) {
	holder, list := findServers(file)
	if list == nil && isOpenCode(file.Value("mcp")) {
		list, s.opencode = file.Value("mcp"), true
	}
	project := projectSection(asObject(file.Value("projects")), cwd)
	s.servers, err = parseObject(list)
	own, ownErr := parseObject(project.Value("mcpServers"))
	for name, raw := range own.FromOldest() {
		s.servers.Set(name, raw)
	}
	switch {
	case s.servers.Len() == 0 && file.Value("projects") != nil:
		return s, fmt.Errorf(`no servers are listed for %s: start in one of the folders under "projects"`, cwd)
	case err != nil || ownErr != nil || list == nil && own.Len() == 0:
		return s, errors.New(`want an object "mcpServers" that holds the servers by name`)
	}
	beside := []object{holder, project}
	if !s.opencode {
		beside = append(beside, asObject(file.Value("mcp")))
	}
	for _, settings := range beside {
		// A list that cannot be read may be one that turns a server off.
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(encode(settings), &s)); ok {
			return s, fmt.Errorf("field %q: unexpected %s", mismatch.Field, mismatch.Value)
		}
	}
	return s, nil
}

// findServers returns the first list of servers in file, and the object that holds it.
func findServers(file object) (holder object, list json.RawMessage) {
	for _, keys := range serverKeys {
		next := file
		for key := range strings.SplitSeq(keys, "/") {
			holder, list = next, next.Value(key)
			next = asObject(list)
		}
		if list != nil {
			return holder, list
		}
	}
	return file, nil
}

// isOpenCode reports whether the value of "mcp" is itself a list of servers.
func isOpenCode(mcp json.RawMessage) bool {
	first := asObject(mcp).Oldest()
	return first != nil && asObject(first.Value).Len() > 0
}

// projectSection returns the section for dir, or for the nearest folder above it. Claude
// Code makes one for every folder in which it has run, so those that say nothing do not count.
func projectSection(projects object, dir string) object {
	for {
		for path, raw := range projects.FromOldest() {
			if filepath.IsAbs(path) && sameFolder(path, dir) {
				section := asObject(raw)
				var disabled []json.RawMessage
				_ = json.Unmarshal(section.Value("disabledMcpServers"), &disabled) // readSections checks it
				if asObject(section.Value("mcpServers")).Len() > 0 || len(disabled) > 0 {
					return section
				}
			}
		}
		if filepath.Dir(dir) == dir {
			return asObject(nil)
		}
		dir = filepath.Dir(dir)
	}
}

package pyindex

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

// options are pip's, under their long names.
type options map[string]string

// pipOptions returns what pip's files and variables say of the options that concern indexes.
func pipOptions() (options, error) {
	sections := map[string]options{"global": {}, "install": {}}
	for _, path := range pipFiles() {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) { // as pip does
			continue
		}
		if err == nil {
			data, err = textfile.Decode("", data)
		}
		if err == nil {
			err = parseINI(string(data), sections)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	o := options{}
	for name := range strings.FieldsSeq("index-url extra-index-url no-index find-links cert client-cert trusted-host proxy") {
		variable := "PIP_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		o[name] = cmp.Or(os.Getenv(variable), sections["install"][name], sections["global"][name])
	}
	return o, nil
}

// pipFiles returns pip's configuration files. A later one overrides an earlier one.
func pipFiles() []string {
	named := os.Getenv("PIP_CONFIG_FILE")
	if named == os.DevNull {
		return nil
	}
	name, legacy := "pip.conf", ".pip"
	global := append(filepath.SplitList(cmp.Or(os.Getenv("XDG_CONFIG_DIRS"), "/etc/xdg")), "/Library/Application Support")
	if runtime.GOOS == "windows" {
		name, legacy, global = "pip.ini", "pip", []string{os.Getenv("ProgramData")}
	}
	var files []string
	add := func(dir string, elem ...string) {
		if filepath.IsAbs(dir) { // or an unset variable would let the working directory choose the index
			files = append(files, filepath.Join(dir, filepath.Join(elem...), name))
		}
	}
	for _, dir := range global {
		add(dir, "pip")
	}
	add("/etc")
	if _, err := os.Stat(named); err != nil {
		home, _ := os.UserHomeDir()
		config, _ := os.UserConfigDir()
		add(home, legacy)
		if runtime.GOOS == "darwin" {
			add(home, ".config", "pip")
		}
		add(config, "pip")
	}
	add(os.Getenv("VIRTUAL_ENV"))
	if named != "" {
		files = append(files, named)
	}
	return files
}

// parseINI stores the options of those sections that are in the map. An error does not
// quote its line, which may hold a password.
func parseINI(text string, sections map[string]options) error {
	var section, name string
	var depth int // of the line that gave name
	for i, line := range strings.Split(text, "\n") {
		trimmed := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		switch sign := strings.IndexAny(trimmed, "=:"); {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
		case name != "" && indent > depth:
			if o := sections[section]; o != nil {
				o[name] = strings.TrimSpace(o[name] + "\n" + trimmed)
			}
		case trimmed[0] == '[' && strings.Contains(trimmed, "]"):
			section, _, _ = strings.Cut(trimmed[1:], "]")
			name = ""
		case sign < 1 || section == "":
			return fmt.Errorf("line %d is neither a [section] nor an option in one", i+1)
		default:
			name = strings.ToLower(strings.TrimSpace(trimmed[:sign]))
			name, depth = strings.TrimPrefix(strings.ReplaceAll(name, "_", "-"), "--"), indent
			if o := sections[section]; o != nil {
				o[name] = strings.TrimSpace(trimmed[sign+1:])
			}
		}
	}
	return nil
}

// enabled reports whether pip would take the value of an option for true.
func enabled(value string) bool {
	return slices.Contains([]string{"1", "y", "yes", "t", "true", "on"}, strings.ToLower(value))
}

// expand replaces a leading ~ with the home directory.
func expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	return path
}

// parseNetrc returns the user and the password for a host. It ignores the default
// entry, which would send one password to every host that an index links to.
func parseNetrc(text, host string) (user, password string) {
	var machine string
	for words := strings.Fields(text); len(words) > 1; words = words[1:] {
		value := strings.Trim(words[1], `"`)
		switch words[0] {
		case "default":
			machine = ""
			continue
		case "machine":
			machine = value
		case "login":
			if machine == host {
				user = cmp.Or(user, value)
			}
		case "password":
			if machine == host {
				password = cmp.Or(password, value)
			}
		default:
			continue
		}
		words = words[1:] // the value is no keyword
	}
	return user, password
}

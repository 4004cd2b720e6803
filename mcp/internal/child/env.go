package child

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// basics are the variables that a child inherits.
const basics = "HOME LANG LC_ALL LC_CTYPE LOGNAME PATH SHELL TERM TMPDIR TZ USER " +
	"APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE PROGRAMFILES " +
	"SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE"

// environ never returns nil, which would mean the whole environment.
func environ(given map[string]string) []string {
	env := []string{}
	for name := range strings.FieldsSeq(basics) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range given {
		env = append(env, name+"="+value)
	}
	return env
}

// lookIn finds a program on the child's own PATH, or else returns name.
func lookIn(path, name string) string {
	for _, dir := range filepath.SplitList(path) {
		if filepath.IsAbs(dir) && filepath.Base(name) == name {
			if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				return found
			}
		}
	}
	return name
}

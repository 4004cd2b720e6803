package models

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// ReadDotenv returns the variables in dir's .env, for [openai.Env.File], and what
// the user should know of those that it passed over. The file may be another
// program's, so nothing in it is an error by itself. One that git tracks is not
// read: it came with the repository, whose author must not choose where keys go.
//
// Do not put the variables into the process's environment, where git and other
// programs would obey them.
func ReadDotenv(ctx context.Context, dir string) (vars, notes []string) {
	path := dir + "/.env"
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return nil, nil // a directory of that name is a virtualenv
	}
	switch tracked, err := hostgit.Tracks(ctx, dir, ".env"); {
	case err != nil:
		return nil, []string{fmt.Sprintf(".env is not read, since git cannot tell whether it is tracked: %v", err)}
	case tracked:
		return nil, []string{".env is not read, since git tracks it."}
	}
	data, err := readLeniently(path)
	if err != nil {
		return nil, []string{fmt.Sprintf(".env is not read: %v", err)}
	}
	// The library gives up at the first line that it cannot read, so it gets each
	// line alone first.
	var readable strings.Builder
	defined := map[string]string{}
	for i, line := range strings.Split(string(data), "\n") {
		line = onlyComment.ReplaceAllString(line, "$1")
		own, ok := parseEnv(line)
		if m := setting.FindStringSubmatch(line); m != nil && (!ok || !lo.HasKey(own, m[1]) || refersElsewhere(line, defined) || strings.Contains(own[m[1]], "\uFFFD")) {
			// Were it only skipped, a request could go to a provider's usual URL.
			// This is no key and no URL, so whatever needs the variable fails.
			line, ok = m[1]+"=\uFFFD", true
			if os.Getenv(m[1]) == "" {
				notes = append(notes, fmt.Sprintf(".env:%d: %s is unusable: want NAME=value, with any quotes closed and no $NAME from outside the file.", i+1, m[1]))
			}
		}
		if ok {
			fmt.Fprintln(&readable, line)
			maps.Copy(defined, own)
		}
	}
	parsed, _ := parseEnv(readable.String()) // at once, since a value can refer to an earlier one
	for name, value := range parsed {
		vars = append(vars, name+"="+value)
	}
	return vars, notes
}

// readLeniently is [textfile.Read], but puts U+FFFD in place of bytes that are not
// UTF-8. One accent in a comment or in another program's value must not hide the
// setting that moves a provider from its usual URL.
func readLeniently(path string) ([]byte, error) {
	data, err := textfile.ReadBytes(path, path, 1<<20)
	if err != nil {
		return nil, err
	}
	if text, err := textfile.Decode(path, data); err == nil {
		return text, nil
	}
	return textfile.Decode(path, bytes.ToValidUTF8(data, []byte("\uFFFD")))
}

var (
	// onlyComment matches a line whose comment the library would take for its value.
	onlyComment = regexp.MustCompile(`^([^=#]*=)\s+#.*`)
	reference   = regexp.MustCompile(`\$\{?([A-Z0-9_]+)(:?[-?+])?`)
	// setting matches a line that is meant to give a provider's variable a value, be it
	// in the words of Windows' shells.
	setting = regexp.MustCompile(`^\s*(?:export\s+|(?i:set\s+"?|\$env:))?(\w+_(?:API_KEY(?:S|_\d+)?|BASE_URL|KEY_VAR))\s*[=:]`)
)

// refersElsewhere reports whether a line's value needs more than the file's
// earlier variables. The library would silently leave that part out.
func refersElsewhere(line string, defined map[string]string) bool {
	_, value, _ := strings.Cut(line, "=")
	value, _, _ = strings.Cut(strings.TrimSpace(value), " #")
	return !strings.HasPrefix(value, "'") && slices.ContainsFunc(reference.FindAllStringSubmatch(value, -1), func(m []string) bool {
		_, ok := defined[m[1]]
		return !ok || m[2] != "" && strings.HasPrefix(m[0], "${")
	})
}

// parseEnv drops the library's error, which quotes the text, keys included.
func parseEnv(text string) (vars map[string]string, ok bool) {
	defer func() { _ = recover() }() // the library indexes past some odd values
	vars, err := godotenv.Unmarshal(text + "\n")
	_, nameless := vars[""]
	return vars, err == nil && !nameless
}

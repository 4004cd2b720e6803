package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/joho/godotenv"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

// LoadEnv sets the variables in the file at path, if there is one. A variable
// that has a value already keeps it.
func LoadEnv(path string) error {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return nil // a directory of that name is a virtualenv
	}
	data, err := textfile.Read(path, 1<<20)
	if err != nil {
		return err
	}
	vars, err := parseEnv(data)
	if err != nil {
		// The library's error quotes the file, keys included.
		return fmt.Errorf("%s:%d: want NAME=value, with any quotes closed", path, badLine(data))
	}
	for name, value := range vars {
		if os.Getenv(name) == "" {
			if err := os.Setenv(name, value); err != nil {
				return fmt.Errorf("%s: cannot set a variable: %w", path, err)
			}
		}
	}
	return nil
}

func parseEnv(data []byte) (vars map[string]string, err error) {
	defer func() {
		if recover() != nil { // the library indexes past some odd values
			err = errors.New("unreadable")
		}
	}()
	vars, err = godotenv.UnmarshalBytes(append(data[:len(data):len(data)], '\n'))
	if _, nameless := vars[""]; nameless {
		err = errors.New("a line has no name")
	}
	return vars, err
}

// badLine returns the first line that no readable entry covers.
func badLine(data []byte) int {
	const longestEntry = 100 // lines
	lines, start := bytes.SplitAfter(data, []byte("\n")), 0
	for end := 1; end <= min(len(lines), start+longestEntry); end++ {
		if _, err := parseEnv(bytes.Join(lines[start:end], nil)); err == nil {
			start = end
		}
	}
	return start + 1
}

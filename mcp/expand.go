package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// An expander fills in the variables of an entry, and remembers the first that it cannot.
type expander struct {
	place
	inputs []input
	braces bool // {env:NAME} is a variable too, as in OpenCode
	err    error
}

// An input is a value for which VS Code asks the user.
type input struct {
	ID, Description string
	Default         *scalar
}

// variable matches ${NAME}, ${KIND:NAME}, either with ":-default", and two forms that only some
// files mean: $NAME and {env:NAME}. What else a shell would expand is left for a shell.
var variable = regexp.MustCompile(`\$\{(?:(env|input|config|command|file|workspaceFolder):([^-}][^}]*?)|(\w+|/))(:-[^}]*)?\}|\$([A-Za-z_]\w*)|\{env:(\w+)\}`)

// text expands s in one pass, so that a value is never taken for a variable.
func (x *expander) text(field, s string) string {
	return variable.ReplaceAllStringFunc(s, func(match string) string {
		m := variable.FindStringSubmatch(match)
		kind, name, fallback, bare, braced := m[1], cmp.Or(m[2], m[3], m[5], m[6]), m[4], m[5] != "", m[6] != ""
		if bare && x.folder != ".gemini" || braced && !x.braces {
			return match // elsewhere a dollar may be part of a password
		}
		value, err := x.lookUp(kind, name)
		switch {
		case value == "" && fallback != "":
			return fallback[len(":-"):]
		case err != nil && bare: // as in Gemini CLI
			return match
		case err != nil && x.err == nil:
			x.err = fmt.Errorf("field %q: %w", field, err)
		}
		return value
	})
}

var tilde = regexp.MustCompile(`^(--[\w-]+=)?~([/\\]|$)`)

// path is text for what may be a path, or an option that ends in one.
func (x *expander) path(field, s string) string {
	if tilde.MatchString(s) {
		s = strings.Replace(s, "~", "${userHome}", 1)
	}
	return x.text(field, s)
}

func (x *expander) all(field string, values map[string]scalar, expand func(field, s string) string) map[string]string {
	if len(values) == 0 {
		return nil
	}
	out := make(map[string]string, len(values))
	for name, value := range values {
		out[name] = expand(field, string(value))
	}
	return out
}

func (x *expander) lookUp(kind, name string) (string, error) {
	switch kind {
	case "":
		return x.predefined(name)
	case "env":
		return fromEnvironment(name)
	case "input":
		return x.input(name)
	}
	return "", fmt.Errorf("only the editor knows ${%s:%s}: write the value, or ${env:NAME}", kind, name)
}

// predefined returns a variable that editors define, or else one of the environment.
func (x *expander) predefined(name string) (string, error) {
	workspace := cmp.Or(x.project, x.cwd)
	switch name {
	case "workspaceFolder", "workspaceRoot":
		return workspace, nil
	case "CLAUDE_PROJECT_DIR":
		return cmp.Or(os.Getenv(name), workspace), nil
	case "workspaceFolderBasename":
		return filepath.Base(workspace), nil
	case "cwd":
		return x.cwd, nil
	case "pathSeparator", "/":
		return string(filepath.Separator), nil
	case "userHome":
		if x.home == "" {
			return "", errors.New("the home directory is unknown: set HOME")
		}
		return x.home, nil
	}
	return fromEnvironment(name)
}

func fromEnvironment(name string) (string, error) {
	value, set := os.LookupEnv(name)
	if !set {
		return "", fmt.Errorf("the environment variable %s is not set", name)
	}
	return value, nil
}

var notInName = regexp.MustCompile(`\W`)

// input takes from the environment what the editor would ask for. A library cannot ask,
// and an unattended program would wait for ever.
func (x *expander) input(id string) (string, error) {
	name := "MCP_INPUT_" + strings.ToUpper(notInName.ReplaceAllString(id, "_"))
	if value, set := os.LookupEnv(name); set {
		return value, nil
	}
	var what string
	for _, in := range x.inputs {
		switch {
		case in.ID == id && in.Default != nil:
			return string(*in.Default), nil
		case in.ID == id && in.Description != "":
			what = fmt.Sprintf(" (%q)", in.Description)
		}
	}
	return "", fmt.Errorf("the editor would ask for ${input:%s}%s: put it in the environment variable %s", id, what, name)
}

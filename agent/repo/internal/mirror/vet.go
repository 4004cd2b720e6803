package mirror

import (
	"bytes"
	"context"
	"io"
	"path"
	"slices"
	"strings"
)

// vet sorts the copy's changes, which are in order, into those that the original
// gets and those to take back in the copy. A new file that is refused stays there.
func (s *Sync) vet(ctx context.Context, changes []change) (allowed, undone []change, err error) {
	ignored, err := s.ignored(ctx, changes)
	if err != nil {
		return nil, nil, err
	}
	for _, c := range changes {
		if s.private[path.Dir(c.name)] || ignored[c.name] {
			s.private[c.name] = true
			continue
		}
		reason := s.objection(&c)
		if reason == "" {
			allowed = append(allowed, c)
			continue
		}
		s.refuse(c.name, reason)
		if c.original == nil {
			s.seen[c.name] = c.pair
		} else {
			undone = append(undone, c)
		}
	}
	return allowed, undone, nil
}

// ignored returns the new paths that the original's git would ignore.
func (s *Sync) ignored(ctx context.Context, changes []change) (map[string]bool, error) {
	var names []string
	for _, c := range changes {
		if c.original != nil || c.copy == nil || s.plan.include.match(c.name) {
			continue
		}
		// git refuses to look through a link, and such a path is not written anyway.
		if c.copy.IsDir() && direct(s.original, c.name) == nil {
			names = append(names, c.name+"/")
		} else if !c.copy.IsDir() && direct(s.original, path.Dir(c.name)) == nil {
			names = append(names, c.name)
		}
	}
	if names == nil {
		return nil, nil
	}
	names, err := s.plan.Tree.WouldIgnore(ctx, names)
	ignored := map[string]bool{}
	for _, name := range names {
		ignored[strings.TrimSuffix(name, "/")] = true
	}
	return ignored, err
}

// objection says why the original must not get a change, if it must not.
func (s *Sync) objection(c *change) string {
	isDir := c.copy != nil && c.copy.IsDir()
	lower := strings.ToLower(c.name)
	touches := func(hook string) bool {
		hook = strings.ToLower(hook)
		return under(lower, hook) || under(hook, lower) && !isDir // a link could stand for a folder above
	}
	if c.original == nil {
		if parent, known := s.seen[path.Dir(c.name)]; known && parent.original == nil {
			return "its folder is left out"
		}
		// A folder that holds only ignored files, such as old bytecode, can take new ones.
		merges := isDir && slices.ContainsFunc(s.plan.Ignored, func(dir string) bool { return under(c.name, dir) })
		if info, err := s.original.Lstat(c.name); err == nil && (!merges || !info.IsDir()) {
			return "it would replace something that is left out"
		}
	}
	switch {
	case s.plan.include.match(c.name):
		return ""
	case slices.ContainsFunc(s.hooks, touches):
		return "git would run it on the host"
	case c.original == nil && (namedSecret(c.name, isDir) || s.plan.exclude.match(c.name)):
		return "such files are left out"
	case path.Base(lower) == ".gitignore" && !s.onlyAddsRules(c) && s.hidesBelow(path.Dir(c.name)):
		return "it could uncover ignored files; rules may only be added"
	}
	return ""
}

// hidesBelow reports whether something in dir is left out because git ignores it.
func (s *Sync) hidesBelow(dir string) bool {
	return slices.ContainsFunc(s.plan.Ignored, func(name string) bool { return dir == "." || under(name, dir) || under(dir, name) })
}

const maxIgnoreFile = 1 << 20

// onlyAddsRules reports whether a changed .gitignore ignores all that it did. It
// pins the text that it has judged, since the copy can change before it is carried.
func (s *Sync) onlyAddsRules(c *change) bool {
	file, err := openRegular(s.copy, c.name)
	if err != nil {
		return false
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxIgnoreFile))
	if err != nil || c.copy == nil || !c.copy.Mode().IsRegular() || c.copy.Size() != int64(len(text)) {
		return false
	}
	old, _ := s.original.ReadFile(c.name)
	wanted := rules(old)
	for _, rule := range rules(text) {
		if len(wanted) > 0 && rule == wanted[0] {
			wanted = wanted[1:]
		} else if strings.HasPrefix(rule, "!") {
			return false
		}
	}
	c.text = bytes.NewReader(text)
	return len(wanted) == 0
}

// rules returns the lines of an ignore file that are not blank or comments.
func rules(text []byte) []string {
	lines := strings.Split(strings.ReplaceAll(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n", "\n"), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" || line[0] == '#' })
}

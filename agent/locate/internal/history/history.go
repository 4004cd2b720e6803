// Package history learns from a repository's commits which words go with which files.
// A commit's message says what was wrong in the words of a report, which the code
// that it mended often lacks.
package history

import (
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/internal/search"
)

// The bounds on reading a log.
const (
	MaxBytes = 64 << 20
	MaxTime  = time.Minute
)

const (
	maxMessage = 1000 // bytes
	maxFiles   = 30   // a commit that changes more says little about any
)

// Both commands are git's plumbing, which runs no program that a repository's settings
// name. Four times as many commits ranked no better.
const (
	listCommits = "rev-list --no-merges --max-count=5000"
	showCommits = "diff-tree --stdin -r -z --name-only --no-renames --relative --format=%x00:%B"
)

// Script prints the log of the current directory, for [Parse].
const Script = "export GIT_NO_LAZY_FETCH=1; git -c 'safe.directory=*' " + listCommits + " HEAD -- | git -c 'safe.directory=*' " + showCommits

// A Log holds the words of the commits that have changed each file.
type Log struct {
	Commits int
	Words   map[string]search.Bag // by path
}

// Read reads the commits that lead to one, in a directory of a clone, which may be bare.
func Read(ctx context.Context, dir, commit string) (*Log, error) {
	ctx, cancel := context.WithTimeout(ctx, MaxTime)
	defer cancel()
	git := hostgit.InClone(dir)
	git.Env = []string{"GIT_NO_LAZY_FETCH=1"}
	commits, err := git.Run(ctx, "", append(strings.Fields(listCommits), "--end-of-options", commit, "--")...)
	if err != nil {
		return nil, err
	}
	out, stderr := &clip.Buffer{Head: MaxBytes}, &clip.Buffer{Head: 500}
	show := git.Command(ctx, strings.Fields(showCommits)...)
	show.Stdin, show.Stdout, show.Stderr = strings.NewReader(commits), out, stderr
	if err := show.Run(); err != nil {
		return nil, errors.Join(err, errors.New(strings.TrimSpace(string(stderr.Bytes()))))
	}
	return Parse(string(out.Bytes())), nil
}

// Parse reads a log, in which each commit is NUL, a colon, the message and NUL, and
// then a newline and the paths, each with a NUL after it.
func Parse(text string) *Log {
	log, bags := &Log{Words: map[string]search.Bag{}}, map[string][]search.Bag{}
	for commit := range strings.SplitSeq(strings.TrimPrefix(text, "\x00:"), "\x00\x00:") {
		message, paths, ok := strings.Cut(strings.TrimSuffix(commit, "\x00"), "\x00\n")
		count := strings.Count(paths, "\x00") + 1
		if !ok || count > maxFiles {
			continue
		}
		log.Commits++
		words := search.Bag(nil).Plus(search.NewBag(message[:min(len(message), maxMessage)]), float32(1/math.Sqrt(float64(count))))
		for path := range strings.SplitSeq(paths, "\x00") {
			bags[path] = append(bags[path], words)
		}
	}
	for path, all := range bags {
		log.Words[path] = search.Sum(all...)
	}
	return log
}

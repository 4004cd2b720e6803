package repo

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
)

const maxMatches = 100 // that the model reads

// findings are what a search found.
type findings struct {
	lines []foundLine
	count int  // of the lines that match
	size  int  // of git's output
	cut   bool // git had more to say
}

// A foundLine matches, or lies near one that does.
type foundLine struct {
	file, text string
	number     int
	matches    bool
}

// add reads git grep's records, which are "path NUL line NUL text". With context, a match has
// "column NUL" before its text, and "--" stands between passages. file says which file a
// path stands for, and whether it counts.
func (m *findings) add(output *clip.Buffer, withContext bool, file func(path string) (string, bool)) {
	m.cut = m.cut || output.Cut()
	records := string(output.Bytes())
	m.size += len(records)
	m.lines = slices.Grow(m.lines, strings.Count(records, "\n")) // a common word has tens of thousands
	for rest := records; ; {
		name, record, _ := strings.Cut(strings.TrimPrefix(rest, "--\n"), "\x00")
		number, record, whole := strings.Cut(record, "\x00")
		if !whole {
			return
		}
		line := foundLine{matches: !withContext}
		line.number, _ = strconv.Atoi(number) // git writes it
		line.text, rest, _ = strings.Cut(record, "\n")
		if _, text, ok := strings.Cut(line.text, "\x00"); ok && withContext {
			line.text, line.matches = text, true
		}
		name, counts := file(name)
		if !counts {
			continue
		}
		line.file, line.text = name, strings.TrimSuffix(line.text, "\r")
		m.lines = append(m.lines, line)
		if line.matches {
			m.count++
		}
	}
}

// report words a match as "/abs/path:LINE text", and a line around one as read_file does.
func (m *findings) report(workspace, pattern string, withContext bool) agent.Report {
	var short, whole strings.Builder
	var files []string // that have matches which are not shown
	var before foundLine
	var absolute string
	shown := 0
	whole.Grow(m.size + len(m.lines)*(len(workspace)+1))
	for _, line := range m.lines {
		var start string
		if withContext && before.file != "" && (line.file != before.file || line.number != before.number+1) {
			start = "--\n"
		}
		if line.file != before.file {
			absolute = line.file
			if !path.IsAbs(absolute) {
				absolute = path.Join(workspace, absolute)
			}
		}
		before = line
		if line.matches {
			start += absolute + ":" + strconv.Itoa(line.number) + " "
		} else {
			start += strconv.Itoa(line.number) + ": "
		}
		whole.WriteString(start)
		whole.WriteString(line.text)
		whole.WriteByte('\n')
		// The first match is shown however much stands before it.
		fits := shown < maxMatches && short.Len() < maxOutput-1000 || shown == 0 && line.matches
		switch {
		case fits && line.matches:
			shown++
			short.WriteString(start + excerpt(line.text, pattern) + "\n")
		case fits:
			short.WriteString(start + excerpt(line.text, "") + "\n")
		case line.matches && (len(files) == 0 || files[len(files)-1] != line.file):
			files = append(files, line.file)
		}
	}
	count := strconv.Itoa(m.count)
	if m.cut {
		count = "over " + count
		whole.WriteString(wholeIsCut)
	}
	if shown < m.count || m.cut {
		fmt.Fprintf(&short, "[%d of %s matches shown. Narrow the pattern, or give a file_pattern. The rest are in %s.]", shown, count, some(files))
	} else if short.Len() >= maxOutput-1000 && withContext {
		short.WriteString("[The context may be cut: give fewer context_lines.]")
	}
	return abridged(clip.Middle(strings.TrimSuffix(short.String(), "\n"), 2*maxOutput), strings.TrimSuffix(whole.String(), "\n"))
}

// excerpt shortens a long line to the part around the match.
func excerpt(line, pattern string) string {
	const width = 200
	if len(line) <= width {
		return line
	}
	var before string
	if re, err := regexp.Compile(pattern); err == nil { // Go lacks some of Perl's syntax
		if at := re.FindStringIndex(line); at != nil && at[0] > width/2 {
			before, line = "…", line[at[0]-width/2:]
		}
	}
	if len(line) > width {
		line = line[:width] + "…"
	}
	return before + strings.ToValidUTF8(line, "")
}

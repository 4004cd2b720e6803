package rank

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
)

// frameLine matches a frame as CPython, IPython, pytest or Go prints it.
var frameLine = regexp.MustCompile(`File "(?P<path>[^"]+)", line (?P<line>\d+)(?:, in (?P<name>[\w.]+))?` +
	`|(?P<path>\S+\.py)(?::(?P<line>\d+)[,:])? in (?P<name>[\w.]+)` +
	`|^\s+(?P<path>\S+\.go):(?P<line>\d+)(?: \+0x|\s*$)`)

func isFrame(line string) bool {
	return (strings.Contains(line, ".py") || strings.Contains(line, ".go")) && frameLine.MatchString(line)
}

// filePath matches a path, perhaps with a line as editors and code hosts write it.
var filePath = regexp.MustCompile(`([\w./\\-]*\w\.[A-Za-z]\w{0,5})\b(?:(?::|#L|, line | line )(\d+))?`)

// A frame is a place in a traceback.
type frame struct {
	path, name string
	line       int
}

// frames returns the frames of the issue's tracebacks, the innermost first.
func (is *issue) frames() []frame {
	var frames []frame
	for line := range strings.Lines(is.text) {
		if !isFrame(line) {
			continue
		}
		var f frame
		for i, value := range frameLine.FindStringSubmatch(line) {
			switch group := frameLine.SubexpNames()[i]; {
			case value == "":
			case group == "path":
				f.path = value
			case group == "line":
				f.line, _ = strconv.Atoi(value)
			case group == "name":
				f.name = value[strings.LastIndexByte(value, '.')+1:]
			}
		}
		if f.path != "" {
			frames = append(frames, f)
		}
	}
	if len(frames) > 0 && !strings.HasSuffix(frames[0].path, ".go") {
		slices.Reverse(frames)
	}
	return frames
}

// traceback scores the frames that lie in the repository.
func (q *query) traceback() {
	depth := 0
	for _, f := range q.issue.frames() {
		files := q.filesAt(f.path, 2)
		if len(files) != 1 {
			continue
		}
		node := q.nodeAt(files[0], f.name, f.line)
		near := 1 / float64(1+depth)
		q.raise(inTraceback, node, near)
		q.raiseFile(fileInTraceback, files[0], math.Sqrt(near))
		depth++
	}
}

// namedPaths scores the files and lines that the issue names outside tracebacks.
func (q *query) namedPaths() {
	for line := range strings.Lines(q.issue.text) {
		if !strings.Contains(line, ".") || isFrame(line) {
			continue
		}
		for _, m := range filePath.FindAllStringSubmatch(line, -1) {
			files := q.filesAt(m[1], 1)
			for _, file := range files {
				q.raiseFile(pathNamed, file, 1/float64(len(files)))
				q.titled[file] = q.titled[file] || line == q.issue.title && len(files) == 1
				if number, err := strconv.Atoi(m[2]); err == nil {
					q.raise(lineNamed, q.nodeAt(file, "", number), 1/float64(len(files)))
				}
			}
		}
	}
}

// filesAt returns the files whose paths end most like name. They must share
// with it at least the given number of elements, or all of one of the two.
func (r *Ranker) filesAt(name string, least int) (files []int) {
	want := strings.Split(strings.ReplaceAll(name, `\`, "/"), "/")
	best := 0
	for _, file := range r.byBase[want[len(want)-1]] {
		have := strings.Split(r.g.Files[file].Path, "/")
		n := 0
		for n < min(len(have), len(want)) && have[len(have)-1-n] == want[len(want)-1-n] {
			n++
		}
		if n < min(least, len(have), len(want)) || n < best {
			continue
		}
		if n > best {
			best, files = n, nil
		}
		files = append(files, file)
	}
	return files
}

// nodeAt returns the definition in a file that has the name and lies nearest to
// the line, which may be that of another version. Failing that, it returns the
// innermost one around the line.
func (r *Ranker) nodeAt(file int, name string, line int) int {
	f := &r.g.Files[file]
	around, named, nearest := 0, graph.None, math.MaxInt
	for i, s := range f.Symbols {
		distance := max(s.Start-line, line-s.End, 0)
		if distance == 0 {
			around = i
		}
		if s.Kind != parse.Module && s.Short() == name && distance < nearest {
			named, nearest = i, distance
		}
	}
	if named != graph.None {
		return f.Node + named
	}
	return f.Node + around
}

// moduleName returns the name under which a file is imported.
func moduleName(file string) string {
	if path.Base(file) == "__init__.py" {
		return path.Base(path.Dir(file))
	}
	return strings.TrimSuffix(path.Base(file), path.Ext(file))
}

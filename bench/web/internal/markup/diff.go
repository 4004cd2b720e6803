package markup

import (
	"cmp"
	"fmt"
	"html/template"
	"path"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/agentsmith/agentsmith/internal/show"
)

// maxRows is how many lines of a patch are laid out. A browser slows down on more.
const maxRows = 20_000

// A File is what a patch does to one file.
type File struct {
	Name string
	// Facts name what its lines do not show: that it is new, renamed or binary, for example.
	Facts          []string
	Added, Deleted int64
	Hunks          []Hunk
}

// A Hunk is a run of changed lines, with those around them.
type Hunk struct {
	Header string
	Rows   []Row
}

// A Row is one line of a hunk.
type Row struct {
	// Old and New are its numbers. An added line has no Old, and a deleted one no New.
	Old, New int64
	HTML     template.HTML
	// End marks a changed line that ends in CRLF or in nothing, which may be its only change.
	End string
}

// Diff lays out a patch in git's format.
func Diff(patch string) ([]File, error) {
	parsed, _, err := gitdiff.Parse(strings.NewReader(patch))
	if err != nil {
		return nil, err
	}
	var files []File
	deadline, rows := time.Now().Add(2*patience), 0
	for _, f := range parsed {
		file := File{Name: show.Plain(cmp.Or(f.NewName, f.OldName)), Facts: facts(f)}
		var lexer chroma.Lexer
		if time.Now().Before(deadline) {
			lexer = lexers.Match(path.Base(file.Name))
		}
		for _, fragment := range f.TextFragments {
			file.Added, file.Deleted = file.Added+fragment.LinesAdded, file.Deleted+fragment.LinesDeleted
			rows += len(fragment.Lines)
			if rows <= maxRows {
				file.Hunks = append(file.Hunks, hunkOf(fragment, lexer, deadline))
			}
		}
		if len(file.Hunks) < len(f.TextFragments) {
			file.Facts = append(file.Facts, "not shown in full: download the patch")
		}
		files = append(files, file)
	}
	return files, nil
}

func facts(f *gitdiff.File) (all []string) {
	add := func(holds bool, fact string) {
		if holds {
			all = append(all, fact)
		}
	}
	add(f.IsNew, "new")
	add(f.IsDelete, "deleted")
	add(f.IsRename || f.IsCopy, "from "+show.Plain(f.OldName))
	add(f.IsBinary, "binary, or not in UTF-8")
	const link, executable = 0o120000, 0o100755
	add(cmp.Or(f.NewMode, f.OldMode) == link, "symbolic link")
	add(f.NewMode == executable, "made executable")
	add(f.OldMode == executable && f.NewMode != 0 && f.NewMode != executable, "no longer executable")
	return all
}

// hunkOf highlights each side as a whole, since a string or a comment may span lines.
func hunkOf(f *gitdiff.TextFragment, lexer chroma.Lexer, deadline time.Time) Hunk {
	side := func(other gitdiff.LineOp) []template.HTML {
		var text strings.Builder
		for _, line := range f.Lines {
			if line.Op != other {
				// A lone CR ends a line for Python, so it must not vanish as one before a line feed does.
				text.WriteString(strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(line.Line, "\n"), "\r"), "\r", "␍") + "\n")
			}
		}
		return highlight(lexer, text.String(), deadline)
	}
	before, after := side(gitdiff.OpAdd), side(gitdiff.OpDelete)
	hunk := Hunk{Header: show.Plain(fmt.Sprintf("@@ -%d,%d +%d,%d @@ %s", f.OldPosition, f.OldLines, f.NewPosition, f.NewLines, f.Comment))}
	var i, j int64
	for _, line := range f.Lines {
		var row Row
		if line.Op != gitdiff.OpAdd {
			row.Old, row.HTML = f.OldPosition+i, before[i]
			i++
		}
		if line.Op != gitdiff.OpDelete {
			row.New, row.HTML = f.NewPosition+j, after[j]
			j++
		}
		switch {
		case line.Op == gitdiff.OpContext:
		case strings.HasSuffix(line.Line, "\r\n"):
			row.End = "CRLF"
		case line.NoEOL():
			row.End = "no line end"
		}
		hunk.Rows = append(hunk.Rows, row)
	}
	return hunk
}

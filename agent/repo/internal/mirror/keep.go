package mirror

import (
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/agentsmith/agentsmith/internal/cachedir"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// keep saves a file that the original is about to lose, unless git has it or the
// copy made it. Code may only have moved it, to a path that the original does not get.
func (s *Sync) keep(name string) error {
	if info := s.seen[name].original; s.made[name] || info == nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := s.original.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if s.plan.Tree.Holds(name, file, s.seen[name].original.Size()) {
		return nil
	}
	if s.report.KeptIn == "" {
		dir, err := cachedir.Path(filepath.Join("removed", time.Now().Format("2006-01-02T15-04-05.000000")))
		if err == nil {
			err = os.MkdirAll(dir, 0o700)
		}
		if err != nil {
			return err
		}
		s.report.KeptIn = dir
	}
	return textfile.Replace(filepath.Join(s.report.KeptIn, name), func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(file, 0, s.seen[name].original.Size()))
		return err
	})
}

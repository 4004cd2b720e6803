package mirror

import (
	"io"
	"os"
	"path/filepath"

	"github.com/agentsmith/agentsmith/internal/cachedir"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// keep saves a file that the original is about to lose, unless git has it or the
// copy made it. Code may only have moved it, to a path that the original does not get.
func (s *Sync) keep(name string) error {
	info := s.seen[name].original
	if s.made[name] || info == nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := s.original.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if s.plan.Tree.Holds(name, file, info.Size()) {
		return nil
	}
	if s.report.KeptIn == "" {
		dir, err := cachedir.Dated("removed")
		if err == nil {
			err = os.MkdirAll(dir, 0o700)
		}
		if err != nil {
			return err
		}
		s.report.KeptIn = dir
	}
	return textfile.Replace(filepath.Join(s.report.KeptIn, name), func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(file, 0, info.Size()))
		return err
	})
}

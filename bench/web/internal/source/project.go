package source

import (
	"archive/zip"
	"bytes"
	"io"
	"time"

	"github.com/agentsmith/agentsmith/agent/project"
)

// OfProject returns the tree of a project. It is that of its [Zip], so what is browsed is what is downloaded.
func OfProject(files project.Files) (Tree, error) {
	archive, err := Zip(files)
	if err != nil {
		return Tree{}, err
	}
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	return Tree{FS: reader}, err
}

// Zip returns a project as an archive, none of whose paths leaves the folder in which it is unpacked.
func Zip(files project.Files) ([]byte, error) {
	if err := files.Validate(); err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, name := range files.Paths() {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()}
		header.SetMode(0o644)
		file, err := w.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := io.WriteString(file, files[name]); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return archive.Bytes(), err
}

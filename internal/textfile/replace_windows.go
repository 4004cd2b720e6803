package textfile

import (
	"bytes"
	"io"

	"github.com/natefinch/atomic"
)

// replaceFile has another library here, since renameio leaves Windows out.
func replaceFile(path string, write func(io.Writer) error) error {
	var data bytes.Buffer
	if err := write(&data); err != nil {
		return err
	}
	return atomic.WriteFile(path, &data)
}

package locate

import (
	"errors"
	"io/fs"
	"os"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// A Cache keeps parsed files by their content, so that another commit of a
// repository is quick to index. Its zero value is empty and keeps up to 64 MiB
// of source, which takes about three times as much memory; set the field Limit, in
// bytes, for another size. It is safe for concurrent use, and must not be copied.
type Cache graph.Cache

// Load adds the files of the cache that [Cache.Save] has left at path. A file that
// is missing or empty adds nothing, and one from an earlier release may add nothing.
// One from a later release is refused.
func (c *Cache) Load(path string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil || len(data) == 0 {
		return err
	}
	return (*graph.Cache)(c).UnmarshalBinary(data)
}

// Save replaces the file at path with the cache, source text included.
func (c *Cache) Save(path string) error {
	data, err := (*graph.Cache)(c).MarshalBinary()
	if err != nil {
		return err
	}
	return textfile.Write(path, data)
}

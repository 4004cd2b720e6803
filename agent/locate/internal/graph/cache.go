package graph

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"sync"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
)

// A Cache holds parsed files by their content. Its zero value is empty, and it
// is safe for concurrent use.
type Cache struct {
	// Limit is how many bytes of source to keep between builds; 64 MiB if zero.
	Limit int

	mu    sync.Mutex
	files map[key]*cached
	size  int
	clock int
}

type key struct {
	Language parse.Language
	ID       string
}

type cached struct {
	File *parse.File
	Used int
}

func (c *cached) size() int { return len(c.File.Text) + 256 }

func (c *Cache) get(k key) *parse.File {
	c.mu.Lock()
	defer c.mu.Unlock()
	item := c.files[k]
	if item == nil {
		return nil
	}
	c.clock++
	item.Used = c.clock
	return item.File
}

func (c *Cache) put(k key, f *parse.File) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.files == nil {
		c.files = map[key]*cached{}
	}
	if c.files[k] == nil {
		c.clock++
		c.files[k] = &cached{f, c.clock}
		c.size += c.files[k].size()
	}
}

// trim drops the files that have gone unused for longest.
func (c *Cache) trim() {
	c.mu.Lock()
	defer c.mu.Unlock()
	limit := cmp.Or(c.Limit, 64<<20)
	if c.size <= limit {
		return
	}
	for _, k := range c.oldestFirst() {
		if c.size > limit {
			c.size -= c.files[k].size()
			delete(c.files, k)
		}
	}
}

func (c *Cache) oldestFirst() []key {
	return slices.SortedFunc(maps.Keys(c.files), func(a, b key) int { return c.files[a].Used - c.files[b].Used })
}

// A saved cache is a line with its version, gob records and their checksum.
// The version changes with anything that changes how a file is parsed or its
// terms are made.
const (
	cacheHeader  = "agentsmith locate cache %d\n"
	cacheVersion = 1
)

type record struct {
	Key  key
	File *parse.File
}

// MarshalBinary encodes the cache.
func (c *Cache) MarshalBinary() ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	buf := bytes.NewBuffer(fmt.Appendf(nil, cacheHeader, cacheVersion))
	enc := gob.NewEncoder(buf)
	for _, k := range c.oldestFirst() {
		// What a build without cgo made of Python is no use to one with it.
		if f := c.files[k].File; parse.HasPython || f.Language != parse.Python {
			if err := enc.Encode(record{k, f}); err != nil {
				return nil, err
			}
		}
	}
	return binary.BigEndian.AppendUint32(buf.Bytes(), crc32.ChecksumIEEE(buf.Bytes())), nil
}

// UnmarshalBinary adds the files of a saved cache. One of an older version adds
// nothing.
func (c *Cache) UnmarshalBinary(data []byte) error {
	var version int
	r := bytes.NewReader(data[:max(len(data)-4, 0)])
	switch _, err := fmt.Fscanf(r, cacheHeader, &version); {
	case err != nil:
		return errors.New("not a cache of parsed files")
	case version > cacheVersion:
		return fmt.Errorf("the cache has version %d, and this program reads version %d", version, cacheVersion)
	case version < cacheVersion:
		return nil
	case crc32.ChecksumIEEE(data[:len(data)-4]) != binary.BigEndian.Uint32(data[len(data)-4:]):
		return errors.New("the cache is damaged: delete it")
	}
	for dec := gob.NewDecoder(r); r.Len() > 0; {
		var rec record
		if err := dec.Decode(&rec); err != nil {
			return fmt.Errorf("the cache is damaged: %w", err)
		}
		if f := rec.File; f != nil && (f.Language == parse.Ignored || len(f.Symbols) > 0 && f.Symbols[0].Kind == parse.Module) {
			c.put(rec.Key, f)
		}
	}
	return nil
}

package graph

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
)

// A Cache holds parsed files by their content. Its zero value is empty, and it
// is safe for concurrent use.
type Cache struct {
	// Limit is how many bytes of source to keep between builds; 64 MiB if zero.
	Limit int

	records sync.Map // from key to record
	clock   atomic.Int64
}

// A key holds all that a parse depends on.
type key struct {
	Language parse.Language
	ID       string
}

// A record is one file of a cache. Its exported fields are what is saved.
type record struct {
	Key  key
	File *parse.File
	used int64
}

// put stores f as the file that was used last.
func (c *Cache) put(k key, f *parse.File) { c.records.Store(k, record{k, f, c.clock.Add(1)}) }

// trim drops the files that have gone unused for longest.
func (c *Cache) trim() {
	room := cmp.Or(c.Limit, 64<<20)
	for _, r := range slices.Backward(c.oldestFirst()) {
		room -= len(r.File.Text) + 256 // an empty file takes memory too
		if room < 0 {
			c.records.Delete(r.Key)
		}
	}
}

func (c *Cache) oldestFirst() (records []record) {
	for _, r := range c.records.Range {
		records = append(records, r.(record))
	}
	slices.SortFunc(records, func(a, b record) int { return cmp.Compare(a.used, b.used) })
	return records
}

// A saved cache is a line with its version, gob records and their checksum.
// The version changes with anything that changes how a file is parsed or its
// terms are made.
const (
	cacheHeader  = "agentsmith locate cache %d\n"
	cacheVersion = 2
)

// MarshalBinary encodes the cache.
func (c *Cache) MarshalBinary() ([]byte, error) {
	buf := bytes.NewBuffer(fmt.Appendf(nil, cacheHeader, cacheVersion))
	enc := gob.NewEncoder(buf)
	for _, r := range c.oldestFirst() {
		// What a build without cgo made of these is no use to one with it.
		if parse.HasCgo || !r.File.Language.NeedsCgo() {
			if err := enc.Encode(r); err != nil {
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

//go:build amd64 || arm64

package transplant

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const (
	hugePage = 2 << 20
	// bufferSize is small enough to stay in a processor's cache between the read and the write.
	bufferSize = 256 << 10
)

// A piece is a range of addresses whose content must be copied.
type piece struct {
	start, end uint64
	protected  bool // the process itself may not both read and write it
}

// A survey finds the pieces of a process.
type survey struct {
	pid     int
	left    int64 // bytes, of the limit
	pieces  []piece
	pagemap *os.File
	entries [32 << 10]byte
}

// add notes what the copy of a region lacks, given whether it has the region's file.
func (s *survey) add(ctx context.Context, r region, fromFile bool) error {
	switch {
	case r.inode != "0" && !fromFile && r.protection() != 0: // a library's gaps can lie past the end of its file
		return s.note(r, r.start, r.end)
	case !r.written:
		return nil
	}
	// These are bits of an entry in /proc/PID/pagemap, which has one for each page.
	const present, swapped, files = 1 << 63, 1 << 62, 1 << 61
	size := uint64(os.Getpagesize())
	for address := r.start; address < r.end && ctx.Err() == nil; {
		entries, err := s.read(address/size, (r.end-address)/size)
		if err != nil {
			return err
		}
		for ; len(entries) > 0; entries, address = entries[8:], address+size {
			if bits := binary.NativeEndian.Uint64(entries); bits&(present|swapped) == 0 || bits&files != 0 {
				continue
			}
			if err := s.note(r, address, address+size); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// read returns the entries of at most count pages.
func (s *survey) read(page, count uint64) (entries []byte, err error) {
	if s.pagemap == nil {
		s.pagemap, err = os.Open(fmt.Sprintf("/proc/%d/pagemap", s.pid))
		if err != nil {
			return nil, err
		}
	}
	entries = s.entries[:min(8*count, uint64(len(s.entries)))]
	_, err = s.pagemap.ReadAt(entries, int64(8*page))
	return entries, err
}

func (s *survey) close() {
	if s.pagemap != nil {
		s.pagemap.Close()
	}
}

func (s *survey) note(r region, start, end uint64) error {
	s.left -= int64(end - start)
	if s.left < 0 {
		return errors.New("the variables are larger than the memory limit")
	}
	if last := len(s.pieces) - 1; last >= 0 && s.pieces[last].end == start && start != r.start {
		s.pieces[last].end = end
	} else {
		s.pieces = append(s.pieces, piece{start, end, r.rights[:2] != "rw"})
	}
	return nil
}

// copyPieces copies on several processors. Each takes a huge page at a time, or two would make the same one.
func copyPieces(ctx context.Context, from, to *tracee, pieces []piece) error {
	group, ctx := errgroup.WithContext(ctx)
	parts := make(chan piece, 64)
	for range min(runtime.GOMAXPROCS(0), 8) {
		group.Go(func() (err error) {
			buffer := make([]byte, bufferSize)
			for p := range parts {
				if err == nil && ctx.Err() == nil {
					err = p.copy(from.pid, to.pid, buffer)
				}
			}
			return cmp.Or(err, ctx.Err())
		})
	}
	var err error
	for _, p := range pieces {
		if p.protected {
			err = cmp.Or(err, p.force(from.pid, to.pid))
			continue
		}
		for p.start < p.end {
			next := min(p.start&^(hugePage-1)+hugePage, p.end)
			parts <- piece{start: p.start, end: next}
			p.start = next
		}
	}
	close(parts)
	return cmp.Or(group.Wait(), err)
}

func (p piece) copy(from, to int, buffer []byte) error {
	for address := p.start; address < p.end; address += bufferSize {
		data := buffer[:min(bufferSize, p.end-address)]
		if err := transfer(unix.ProcessVMReadv, from, data, address); err != nil {
			return fmt.Errorf("reading memory: %w", err)
		}
		if err := writeMemory(to, data, address); err != nil {
			return fmt.Errorf("writing memory: %w", err)
		}
	}
	return nil
}

func writeMemory(pid int, data []byte, address uint64) error {
	return transfer(unix.ProcessVMWritev, pid, data, address)
}

func transfer(move func(int, []unix.Iovec, []unix.RemoteIovec, uint) (int, error), pid int, data []byte, address uint64) error {
	n, err := move(pid, []unix.Iovec{{Base: &data[0], Len: uint64(len(data))}}, []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0)
	if err == nil && n < len(data) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// force copies through /proc/PID/mem, which is slower, and lets the tracer's own thread
// pass over a region's rights.
func (p piece) force(from, to int) error {
	source, err := os.Open(fmt.Sprintf("/proc/%d/mem", from))
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(fmt.Sprintf("/proc/%d/mem", to), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer target.Close()
	_, err = io.Copy(io.NewOffsetWriter(target, int64(p.start)), io.NewSectionReader(source, int64(p.start), int64(p.end-p.start)))
	return err
}

//go:build amd64 || arm64

package transplant

import (
	"cmp"
	"context"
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

func (r region) piece(start, end uint64) piece { return piece{start, end, r.rights[:2] != "rw"} }

func bytesOf(pieces []piece) (total uint64) {
	for _, p := range pieces {
		total += p.end - p.start
	}
	return total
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

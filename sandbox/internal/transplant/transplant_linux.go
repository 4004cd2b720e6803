//go:build amd64 || arm64

package transplant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// Copy gives to the memory and registers of from, and leaves both asleep. It refuses to
// copy more than limit bytes. If ctx ends, both are killed.
func Copy(ctx context.Context, from, to Process, limit int64) (err error) {
	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()
	defer func() {
		if err != nil {
			err = cmp.Or(ctx.Err(), err)
		}
	}()
	original, err := attach(ctx, from)
	if err != nil {
		return err
	}
	defer original.detach()
	blank, err := attach(ctx, to)
	if err != nil {
		return err
	}
	defer blank.detach()

	if err := blank.takeOver(); err != nil {
		return err
	}
	pieces, err := rebuild(ctx, original, blank, limit)
	if err != nil {
		return err
	}
	if err := copyPieces(ctx, original, blank, pieces); err != nil {
		return err
	}
	return blank.resumeAs(original)
}

// rebuild gives blank the regions of original, and returns what must be copied into
// them. The few regions that only blank has stay, as memory to which nothing points.
func rebuild(ctx context.Context, original, blank *tracee, limit int64) ([]piece, error) {
	want, err := readRegions(original.pid)
	if err != nil {
		return nil, err
	}
	have, err := readRegions(blank.pid)
	if err != nil {
		return nil, err
	}
	if err := blank.moveBreak(want); err != nil {
		return nil, err
	}
	m := mapper{tracee: blank}
	if i := slices.IndexFunc(have, func(r region) bool { return r.path == "[stack]" }); i >= 0 {
		m.scratch = have[i].start
	}
	s, err := openSurvey(original.pid)
	if err != nil {
		return nil, err
	}
	defer s.pagemap.Close()
	var pieces []piece
	for _, r := range want {
		if r.kernels() {
			continue
		}
		written, err := s.written(ctx, r)
		if err != nil {
			return nil, err
		}
		if len(written) == 0 && !r.writable() && slices.Contains(have, r) {
			continue // such as a library's code
		}
		fromFile, err := m.place(r)
		if err != nil {
			return nil, fmt.Errorf("mapping %s: %w", r, err)
		}
		if r.inode != "0" && !fromFile && r.protection() != 0 { // a library's gaps can lie past the end of its file
			written = []piece{r.piece(r.start, r.end)}
		}
		filled := bytesOf(written)
		limit -= int64(filled)
		if limit < 0 {
			return nil, errors.New("the variables are larger than the memory limit")
		}
		m.adviseHugePages(r, filled)
		pieces = append(pieces, written...)
	}
	return pieces, m.closeFile()
}

// moveBreak puts the end of the heap where the regions have it. The C library asks for
// addresses, and the kernel grants them only next to the end that it knows.
func (t *tracee) moveBreak(regions []region) error {
	for _, r := range slices.Backward(regions) {
		if r.path != "[heap]" {
			continue
		}
		end, err := t.call(unix.SYS_BRK, r.end)
		if err == nil && end != r.end {
			return fmt.Errorf("the heap cannot be made to end at %#x", r.end)
		}
		return err
	}
	return nil
}

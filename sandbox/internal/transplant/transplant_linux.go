//go:build amd64 || arm64

package transplant

import (
	"cmp"
	"context"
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
	s := survey{pid: original.pid, left: limit}
	defer s.close()
	for _, r := range want {
		if r.kernels() || !r.written && slices.Contains(have, r) {
			continue
		}
		fromFile, err := m.place(r)
		if err != nil {
			return nil, fmt.Errorf("mapping %s: %w", r, err)
		}
		first := len(s.pieces)
		if err := s.add(ctx, r, fromFile); err != nil {
			return nil, err
		}
		m.adviseHugePages(r, s.pieces[first:])
	}
	return s.pieces, m.closeFile()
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

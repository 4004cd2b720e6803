//go:build amd64 || arm64

package transplant

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
)

// A survey finds the pages that a process has written, in /proc/PID/pagemap.
type survey struct {
	pagemap   *os.File
	entries   [64 << 10]byte // eight for each page
	addresses uint64         // surveyed so far
}

// maxAddresses keeps a process that has reserved all it can from occupying the host.
const maxAddresses = 1 << 40

func openSurvey(pid int) (*survey, error) {
	pagemap, err := os.Open(fmt.Sprintf("/proc/%d/pagemap", pid))
	return &survey{pagemap: pagemap}, err
}

// written returns the parts of r that are neither empty nor a file's.
func (s *survey) written(ctx context.Context, r region) (pieces []piece, err error) {
	s.addresses += r.end - r.start
	if s.addresses > maxAddresses {
		return nil, errors.New("the process has reserved more than 1 TiB of addresses")
	}
	const present, swapped, files = 1 << 63, 1 << 62, 1 << 61
	size := uint64(os.Getpagesize())
	for address := r.start; address < r.end && ctx.Err() == nil; {
		entries := s.entries[:min(8*(r.end-address)/size, uint64(len(s.entries)))]
		if _, err := s.pagemap.ReadAt(entries, int64(8*(address/size))); err != nil {
			return nil, err
		}
		for ; len(entries) > 0; entries, address = entries[8:], address+size {
			bits, last := binary.NativeEndian.Uint64(entries), len(pieces)-1
			switch {
			case bits&(present|swapped) == 0 || bits&files != 0:
			case last >= 0 && pieces[last].end == address:
				pieces[last].end += size
			default:
				pieces = append(pieces, r.piece(address, address+size))
			}
		}
	}
	return pieces, ctx.Err()
}

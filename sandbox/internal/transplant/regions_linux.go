//go:build amd64 || arm64

package transplant

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A region is a range of a process's addresses, as /proc/PID/smaps lists it.
type region struct {
	start, end, offset uint64
	rights             string // such as "rw-p"
	inode              string // "0" unless a file backs it
	path               string
	written            bool // it has pages that no file backs
}

func (r region) String() string {
	return fmt.Sprintf("%x-%x %s %.200q", r.start, r.end, r.rights, r.path)
}

func (r region) shared() bool { return r.rights[3] == 's' }

// kernels reports whether the region is one that the kernel provides, such as [vdso].
func (r region) kernels() bool { return strings.HasPrefix(r.path, "[v") }

func (r region) protection() (bits uint64) {
	for i, bit := range []uint64{unix.PROT_READ, unix.PROT_WRITE, unix.PROT_EXEC} {
		if r.rights[i] != '-' {
			bits |= bit
		}
	}
	return bits
}

func readRegions(pid int) ([]region, error) {
	file, err := os.Open(fmt.Sprintf("/proc/%d/smaps", pid))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return parseRegions(file)
}

// parseRegions reads smaps. Only the paths in it are of the process's own choosing, and
// the kernel escapes their line breaks.
func parseRegions(smaps io.Reader) (regions []region, err error) {
	const maxBytes = 64 << 20
	limited := &io.LimitedReader{R: smaps, N: maxBytes}
	lines := bufio.NewScanner(limited)
	for lines.Scan() {
		first, rest, _ := bytes.Cut(lines.Bytes(), []byte(" "))
		switch name := string(first); {
		case !bytes.HasSuffix(first, []byte(":")):
			r, err := parseRegion(lines.Text())
			if err != nil {
				return nil, err
			}
			regions = append(regions, r)
		case (name == "Anonymous:" || name == "Swap:") && len(regions) > 0 && string(bytes.TrimSpace(rest)) != "0 kB":
			regions[len(regions)-1].written = true
		}
	}
	if limited.N == 0 {
		return nil, errors.New("the process has too many regions of memory")
	}
	return regions, lines.Err()
}

// parseRegion reads a line such as "7f00-7f10 r--p 00000000 fe:00 42    /usr/lib/libc.so".
func parseRegion(line string) (region, error) {
	fields := strings.SplitN(line, " ", 6)
	if len(fields) < 6 || len(fields[1]) != 4 {
		return region{}, fmt.Errorf("%.100q is not a region of memory", line)
	}
	from, to, _ := strings.Cut(fields[0], "-")
	start, startErr := strconv.ParseUint(from, 16, 64)
	end, endErr := strconv.ParseUint(to, 16, 64)
	offset, offsetErr := strconv.ParseUint(fields[2], 16, 64)
	r := region{start: start, end: end, offset: offset, rights: fields[1], inode: fields[4], path: strings.TrimLeft(fields[5], " ")}
	return r, errors.Join(startErr, endErr, offsetErr)
}

//go:build amd64 || arm64

package transplant

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

func line(r region) string {
	return fmt.Sprintf("%x-%x %s %08x fe:00 %s      %s", r.start, r.end, r.rights, r.offset, r.inode, r.path)
}

func TestRegionsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	paths := []string{"", "[heap]", "/usr/lib/libc.so.6", "/a b/c  d", "/gone (deleted)", `/line\012break`, "/00-11 rw-p 0 0:0 0 /x"}
	for range 200 {
		want := region{random.Uint64(), random.Uint64(), random.Uint64(), "r-xp", fmt.Sprint(random.IntN(9)), paths[random.IntN(len(paths))]}
		if got, err := parseRegion(line(want)); got != want || err != nil {
			t.Fatalf("%s gave %v, %v", line(want), got, err)
		}
	}
}

func FuzzParseRegion(f *testing.F) {
	f.Add("7f00-7f10 r--p 00000000 fe:00 42    /usr/lib/libc.so")
	f.Add("7f00-7f10 rw-s 00000000 00:00 0 ")
	f.Add("7f00 r 0")
	f.Fuzz(func(t *testing.T, text string) {
		r, err := parseRegion(text)
		if err != nil {
			return
		}
		if again, err := parseRegion(line(r)); again != r || err != nil || r.protection() > 7 {
			t.Errorf("%q gave %v, and then %v, %v", text, r, again, err)
		}
	})
}

func TestSurveyFindsWrittenPagesAlone(t *testing.T) {
	size := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 8*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Munmap(memory) //nolint:errcheck // it is mapped
	_ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE)
	memory[size], memory[2*size], memory[7*size] = 1, 1, 1
	s, err := openSurvey(os.Getpid())
	if err != nil {
		t.Fatal(err)
	}
	defer s.pagemap.Close()
	page := func(n int) uint64 { return uint64(uintptr(unsafe.Pointer(&memory[0]))) + uint64(n*size) }
	got, err := s.written(t.Context(), region{start: page(0), end: page(8), rights: "rw-p"})
	if want := []piece{{start: page(1), end: page(3)}, {start: page(7), end: page(8)}}; !slices.Equal(got, want) || err != nil {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
	if _, err := s.written(t.Context(), region{end: 2 * maxAddresses}); err == nil || !strings.Contains(err.Error(), "1 TiB") {
		t.Errorf("a huge region gave %v", err)
	}
}

package gather_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentsmith/agentsmith/internal/gather"
)

func Example() {
	texts := make(chan string)
	w := gather.New(time.Millisecond, 100, func(text string) { texts <- text })
	defer w.Stop()
	fmt.Fprint(w, "epoch 1")
	fmt.Println(<-texts)
	// Output: epoch 1
}

func TestWritesAreJoinedBoundedAndDroppedAtStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got []string
		w := gather.New(time.Second, 4, func(text string) { got = append(got, text) })
		for _, text := range []string{"a", "b", strings.Repeat("c", 9), "", "late"} {
			fmt.Fprint(w, text)
			time.Sleep(600 * time.Millisecond)
		}
		w.Stop()
		time.Sleep(time.Hour)
		if want := []string{"ab", "cc\n[... 5 bytes left out ...]\ncc"}; !slices.Equal(got, want) {
			t.Errorf("%q", got)
		}
	})
}

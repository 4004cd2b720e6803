package chat_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/internal/chat"
)

func Example() {
	s := chat.Splitter{Stop: []string{"\nObservation:"}}
	for _, piece := range []string{"<thi", "nk>Hm.</think>\nAct.\nObs", "ervation: 4"} {
		s.Write(piece)
	}
	reply := s.Reply(provider.Request{}, nil, "stop", provider.Usage{})
	fmt.Printf("%q %q %q\n", reply.Message.Reasoning, reply.Message.Text, reply.Overrun)
	// Output: "Hm." "Act." "\nObservation: 4"
}

func split(pieces ...string) [4]string {
	shown := ""
	s := chat.Splitter{Stop: []string{"\nEND", "STOP"}, OnDelta: func(d provider.Delta) { shown += d.Text }}
	for _, piece := range pieces {
		s.Write(piece)
	}
	reply := s.Reply(provider.Request{}, nil, "stop", provider.Usage{})
	return [4]string{reply.Message.Reasoning, reply.Message.Text, reply.Overrun, shown}
}

func checkSplit(t *testing.T, text string) {
	whole := split(text)
	if parted := split(strings.Split(text, "")...); parted != whole || whole[1] != whole[3] {
		t.Errorf("%q: whole %q, in pieces %q", text, whole, parted)
	}
	if !strings.Contains(text, "<think>") && whole[1]+whole[2] != text {
		t.Errorf("%q became %q", text, whole)
	}
}

func TestSplitDoesNotDependOnThePieces(t *testing.T) {
	words := []string{"<think>", "</think>", "<", "<th", "\n", " ", "END", "EN", "STOP", "é", "a"}
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		text := ""
		for range random.IntN(8) {
			text += words[random.IntN(len(words))]
		}
		checkSplit(t, text)
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("<think>a STOP</think>\nb\nEND c")
	f.Fuzz(checkSplit)
}

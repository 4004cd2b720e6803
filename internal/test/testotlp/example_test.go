package testotlp_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/internal/test/testotlp"
)

func ExampleOutlines() {
	root := testotlp.Span{TraceID: "t", SpanID: "1", Name: "step"}
	child := testotlp.Span{TraceID: "t", SpanID: "2", ParentSpanID: "1", Name: "chat"}
	outlines, _ := testotlp.Outlines([]testotlp.Span{child, root})
	fmt.Print(outlines[0])
	_, err := testotlp.Outlines([]testotlp.Span{child})
	fmt.Println(err)
	// Output:
	// step
	//   chat
	// 1 of 1 spans do not descend from their trace's root
}

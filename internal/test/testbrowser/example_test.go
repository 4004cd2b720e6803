package testbrowser_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/internal/test/testbrowser"
)

func Example() {
	fmt.Println(testbrowser.Count("li.step")) // for Tab.Eval or Tab.Await
	// Output: document.querySelectorAll("li.step").length
}

package mbpp_test

import (
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testversion"
)

func TestVersion(t *testing.T) {
	rows := `{"task_id": 1, "task_definition": "d", "function_definition": "def f(x):", "test_list": ["assert f(1)", "assert f(2)"]}
		{"task_id": 2, "text": "d", "code": "def f(x): 1", "test_setup_code": "y = 2", "test_list": ["assert f(1)", "assert f(y)"]}`
	suite := load(t, save(t, rows+plusRow(3, "f", "x + 1", "[[41]]", 0)), options(t))
	pin := testversion.Pin{Version: "cc14ece2+1", Prompts: "45cace753bc78907", Grader: "b80ec4abfff71287"}
	testversion.Check(t, suite, pin, "*.go", "../internal/pyfunc/*.go", "../internal/pyfunc/bundle.py", "../internal/pyfunc/harness/*.py")
}

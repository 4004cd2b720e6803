package testenv_test

import (
	"fmt"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// A test passes its own *testing.T. This stands in for one, and shows why it is ended.
type shown struct{ testing.TB }

func (shown) Helper()                            {}
func (s shown) Skipf(format string, args ...any) { s.Fatalf(format, args...) }
func (shown) Fatalf(format string, args ...any)  { panic(fmt.Sprintf(format, args...)) }

func ExampleProgram() {
	defer func() { fmt.Println(recover()) }()
	testenv.Program(shown{}, "no-such-program")
	// Output: missing: the program no-such-program
}

package wire

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

func ExampleStream() {
	in := strings.NewReader("Starting up\n" + `{"jsonrpc":"2.0","id":1,"result":{"z":1,"a":2}}`)
	conn, _ := Stream{In: in, Limit: 100, OnSkip: func(_ error, line string) { fmt.Println("skipped:", line) }}.Connect(context.Background())
	defer conn.Close()
	msg, _ := conn.Read(context.Background())
	fmt.Printf("%s\n", msg.(*jsonrpc.Response).Result)
	// Output:
	// skipped: Starting up
	// {"z":1,"a":2}
}

// FuzzStream checks that nothing on earlier lines hides a message.
func FuzzStream(f *testing.F) {
	for _, noise := range []string{"", "{", "\xff\r", "null", `{"id":1}`, `{"jsonrpc":"2.0"}`, strings.Repeat("x", 70_000), `{"id":7,"result":"` + strings.Repeat("x", 300)} {
		f.Add(noise, true)
		f.Add(noise, false)
	}
	f.Fuzz(func(t *testing.T, noise string, serving bool) {
		in := strings.NewReader(noise + "\n" + `{"jsonrpc":"2.0","method":"last"}` + "\r\n")
		conn, _ := Stream{In: in, Out: io.Discard, Limit: 200, Serving: serving, OnSkip: func(error, string) {}}.Connect(t.Context())
		defer conn.Close()
		for {
			msg, err := conn.Read(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if req, ok := msg.(*jsonrpc.Request); ok && req.Method == "last" {
				return
			}
		}
	})
}

package wire

import (
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// drainTime bounds the wait for answers once a server's input has ended.
const drainTime = 10 * time.Second

// owe notes a call that a server has to answer. A subscription has no end to wait for.
func (c *streamConn) owe(msg jsonrpc.Message) {
	if call, ok := msg.(*jsonrpc.Request); ok && c.Serving && call.IsCall() && call.Method != "subscriptions/listen" {
		c.owed.Store(call.ID, nil)
	}
}

// settle notes an answer.
func (c *streamConn) settle(msg jsonrpc.Message) {
	if answer, ok := msg.(*jsonrpc.Response); ok {
		c.owed.Delete(answer.ID)
		select {
		case c.answered <- struct{}{}:
		default:
		}
	}
}

// drain holds back the end of the input, at which the SDK drops the calls in
// progress, so that requests piped in from a file get their answers.
func (c *streamConn) drain() {
	timeout := time.After(drainTime)
	for c.owes() {
		select {
		case <-c.answered:
		case <-c.closed:
			return
		case <-timeout:
			return
		}
	}
}

func (c *streamConn) owes() bool {
	for range c.owed.Range {
		return true
	}
	return false
}

package wire

import (
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// drainTime bounds the wait for answers once a server's input has ended.
const drainTime = 10 * time.Second

// noteCall notes a call that a server has to answer. A subscription has no end to wait for.
func (c *streamConn) noteCall(msg jsonrpc.Message) {
	if call, ok := msg.(*jsonrpc.Request); ok && c.Serving && call.IsCall() && call.Method != "subscriptions/listen" {
		c.pending.Store(call.ID, nil)
	}
}

// noteAnswer notes an answer.
func (c *streamConn) noteAnswer(msg jsonrpc.Message) {
	if answer, ok := msg.(*jsonrpc.Response); ok {
		c.pending.Delete(answer.ID)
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
	for c.busy() {
		select {
		case <-c.answered:
		case <-c.closed:
			return
		case <-timeout:
			return
		}
	}
}

func (c *streamConn) busy() bool {
	for range c.pending.Range {
		return true
	}
	return false
}

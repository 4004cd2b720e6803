package wire

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestPauseHoldsNestedLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		call, cancel := WithTimeout(t.Context(), time.Minute)
		defer cancel(nil)
		dial, cancel := WithTimeout(call, time.Second)
		defer cancel(nil)
		resume := Pause(dial)
		time.Sleep(time.Hour)
		if !Awaited(dial) {
			t.Fatal(context.Cause(dial))
		}
		resume()
		<-call.Done()
		if Awaited(dial) || !errors.Is(context.Cause(call), context.DeadlineExceeded) {
			t.Error(context.Cause(call))
		}
	})
}

package session

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

// An ending is the supervisor's account of how a job ended.
type ending struct {
	Reason    string // why it was stopped, if it was
	Code      int    // an exit status, or a signal negated
	Variables sandbox.Variables
}

func parseEnding(body []byte) ending {
	var e ending
	if json.Unmarshal(body, &e) != nil {
		return ending{Reason: "protocol", Variables: sandbox.Lost}
	}
	return e
}

// explain words the reason for a model. The subject is "step" or "command".
func (e ending) explain(subject string, timedOut bool, limit time.Duration, l sandbox.Limits) (sandbox.Status, string) {
	stopped := "The " + subject + " was stopped"
	switch e.Reason {
	case "interrupted":
		if timedOut {
			return sandbox.TimedOut, fmt.Sprintf("TimeoutError: the %s timed out after %v.", subject, limit)
		}
		return sandbox.Killed, stopped + " because it was cancelled."
	case "memory":
		return sandbox.OutOfMemory, fmt.Sprintf("MemoryError: the %s was stopped at the sandbox's memory limit of %s.", subject, size(l.Memory))
	case "processes":
		return sandbox.Killed, fmt.Sprintf("%s at the sandbox's limit of %d processes and threads.", stopped, l.Processes)
	case "disk":
		return sandbox.Killed, fmt.Sprintf("%s at the sandbox's disk limit of %s. Delete files before writing more.", stopped, size(l.Disk))
	case "died":
		if e.Code < 0 {
			return sandbox.Killed, "Python was killed by " + signalName(-e.Code) + "."
		}
		return sandbox.Killed, fmt.Sprintf("Python exited with status %d before the step ended.", e.Code)
	}
	return sandbox.Killed, stopped + " because it wrote to the sandbox's own descriptors."
}

// signalName uses Linux's numbers, whatever the host is.
func signalName(n int) string {
	names := map[int]string{
		1: "SIGHUP", 2: "SIGINT", 4: "SIGILL", 6: "SIGABRT", 7: "SIGBUS", 8: "SIGFPE", 9: "SIGKILL",
		11: "SIGSEGV, a segmentation fault", 13: "SIGPIPE", 14: "SIGALRM", 15: "SIGTERM",
		25: "SIGXFSZ, for a file larger than the disk limit", 31: "SIGSYS",
	}
	if name, ok := names[n]; ok {
		return fmt.Sprintf("signal %d (%s)", n, name)
	}
	return fmt.Sprintf("signal %d", n)
}

func size(bytes int64) string {
	if bytes%(1<<20) != 0 {
		return fmt.Sprintf("%d bytes", bytes)
	}
	return fmt.Sprintf("%d MiB", bytes>>20)
}

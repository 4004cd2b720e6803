// Package loop holds what the loop of package agent shares with package bench and with
// the loop that serves outside agents: the default limits, and the errors that name a stop.
package loop

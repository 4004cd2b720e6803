// Package load has benchmarks that do each kind of work at its usual size and at ten
// times that, to show whether time and memory grow faster than the work. They need Linux.
//
//	go test ./internal/release/load -run '^$' -bench . -benchtime 1x
//
// Each line is one phase. It gives each measure at the usual size, at ten times that
// (10x-) and as their ratio:
//
//	cpu-s     processor time, with that of sandboxes and other child processes
//	wall-s    time on the clock
//	peak-MB   how far this process's resident memory rose during the phase
//	child-MB  the most that child processes held together, sampled ten times a second
//	alloc-MB  all that Go allocated
//	wrote-MB  all that this process wrote to files and pipes
//
// Compare those ratios with work-ratio, which says how much more there was to do. It is
// 10 for most phases, 1 for a page of fixed length, and for a run of an agent the ratio
// of the bytes in all its requests.
package load

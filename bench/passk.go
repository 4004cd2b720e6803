package bench

// PassAtK estimates, without bias, the share of tasks of which at least one of k
// solutions is resolved, given several verdicts for each. Errors and skips are no
// attempts. It also returns the number of tasks that the estimate rests on, which
// is 0 if any of them has fewer than k attempts.
func PassAtK(verdicts []Graded, k int) (share float64, tasks int) {
	type count struct{ all, failed int }
	counts := map[string]count{}
	for _, g := range verdicts {
		switch c := counts[g.TaskID]; g.Verdict.Status {
		case Resolved:
			counts[g.TaskID] = count{c.all + 1, c.failed}
		case Failed:
			counts[g.TaskID] = count{c.all + 1, c.failed + 1}
		}
	}
	for _, c := range counts {
		if c.all < k || k < 1 {
			return 0, 0
		}
		allFail := 1.0 // the chance of that, for k drawn without replacement
		for i := range k {
			allFail *= float64(max(c.failed-i, 0)) / float64(c.all-i)
		}
		share += (1 - allFail) / float64(len(counts))
	}
	return share, len(counts)
}

// Package report turns results into statistics, a web page and Markdown.
//
// [HTML], [Markdown] and [Text] describe all results, and [Compare] sets one
// run against another. A run is one model with one scaffold and one set of
// settings on one suite. Results may come in any order; a later one replaces an
// earlier one of the same job, and one with an empty status stands for a job
// that has not run.
//
// A score rests on the attempts that the grader judged, and two runs are compared
// on the tasks that both finished. Errors, skipped tasks and jobs that have not
// run are counted apart. Intervals and tests take the task as their unit, so
// repeats never pass for further tasks. Unknown cost stays unknown, and results
// that no live model produced are labelled wherever they show.
package report

// Package custom is the suite of a user's own tasks, read from JSON Lines or CSV.
//
// A task has an id, a prompt, optionally files, and one way to grade it: an expected
// answer, a command that checks the agent's work, or a rubric for a judging model.
//
//	{"id": "sum", "prompt": "Add up sales.csv.", "files": ["sales.csv"], "expected": 1250.5}
//	{"id": "tidy", "prompt": "Write clean.py ...", "check": "python test.py", "check_files": ["test.py"]}
//	{"id": "why", "prompt": "Explain ...", "rubric": "It names the race and offers a fix."}
//
// docs/custom.md lists all fields.
package custom

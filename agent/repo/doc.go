// Package repo lets an agent repair a repository.
//
// [Open] takes a sandbox whose workspace holds the code, and records the
// starting tree. The [Repo] then supplies the tools to search, read, edit and
// test, and collects the patch, so that the model never types one:
//
//	r, err := repo.Open(ctx, box, repo.Options{Test: "pytest -q"})
//	runner := agent.Runner{Provider: model, Executor: box, Tools: r.Tools()}
//	result, err := runner.Run(ctx, agent.Task{Prompt: issue, Instructions: r.Instructions(), Check: r.Check})
//
// [Repo.Repair] does that with the tests run before and after, and with the patch's
// own tests run on the old code. Package saved keeps a repair so that it can be
// continued, and package forge makes it a pull request. To work on a
// user's repository without touching it, start from [OpenCopy], which also
// brings the project's toolchain into the sandbox. [OpenInPlace] does the same, and
// writes each change back to the user's files.
//
// Every tool, git included, runs inside the sandbox, which needs git and sh. Most
// are functions of the Python program in the folder helper, which keeps a private
// git repository outside the workspace to compare it with its start.
package repo

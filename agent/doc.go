// Package agent runs a model that acts by writing Python.
//
// A [Runner] sends a [Task] to a model. The model replies with a thought and
// some code, a sandbox runs the code, and what it prints is the model's next
// observation. That repeats until the code calls final_answer:
//
//	runner := agent.Runner{Provider: model, Executor: box}
//	result, err := runner.Run(ctx, agent.Task{Prompt: "What is the 90th prime?"})
//	fmt.Println(result.Answer)
//
// # Tools
//
// [NewTool] makes a Go function a [Tool]. The model's code calls it like any
// Python function, while it runs on the host, outside the sandbox: treat its
// arguments as untrusted. Its manual in the prompt comes from its types.
//
// Without an Executor the model calls tools directly, in JSON or, with
// [Runner.Native], through the provider's function calling. With [ShellTool]
// as the only tool that is a shell agent.
//
// The calls of a [Parallel] tool run side by side, and [AsTool] makes a Runner the
// tool of another.
//
// # Images
//
// [Task.Images] are shown with the prompt, and [ToolResult.Images] after the step
// that produced them. The function of a [NewTool] can simply return a
// [provider.Image]. Images are scaled to what providers take, and count as input.
//
// # Answers
//
// An answer is JSON. [Ask] gives it a Go type, and [Task.Check] can refuse it,
// which sends the model back to work, or replace it. If the model answers before it has
// read output that bears on the answer, as when a test has failed in the same step, it
// is shown that output and asked once more.
//
// # Stopping
//
// [Runner.Run] returns a nil error only with an answer. It returns the steps so
// far and a named [Stop] in any case. [Limits] bound steps, tokens, dollars and
// time; a request that would not fit is not sent. A model that repeats a
// failing action, or writes no action, is warned the second time and stopped
// the third.
//
// The model is told its budget, and warned when little is left. Only when a
// request would not fit the context or that budget are old observations
// shortened, their images first, and then old steps left out. Otherwise each
// request begins with the one before, so that providers' caches apply.
//
// # Budgets
//
// A run's limits are a [Budget] in the context that its tools get. A Runner that
// a tool starts, or a request by [Complete], draws on the same tokens, dollars
// and time. [Budget.Start] bounds several runs together.
//
// # Conversations
//
// [Result.History] in the next [Task] continues a conversation, and with
// [Runner.Chat] the model can reply in plain text. A Result is saved and loaded
// with encoding/json, so that can be in another process. [Result.Messages] gives
// the conversation as a model reads it.
//
// # Approvals
//
// A hook or a tool that returns [Suspend] stops the run at a call, even in the
// middle of the model's code. The Result lists the call as [Pending], and
// [Task.Resume] continues the run with a [Decision], at any time and in any process.
// No call that had finished is made again.
//
// # Hooks and events
//
// [Hooks] report steps as they happen, carry tracing contexts, and can veto an
// action or a tool call. [JoinHooks] combines them. [Runner.Events] gives a run as
// one sequence, for a stream or a terminal.
package agent

package programs

import (
	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/mcp"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/containerd"
	"github.com/agentsmith/agentsmith/sandbox/docker"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// The names that the prose of the docs shows. A field that they name without its
// type stands here for each type of the page's packages that has it.
var _ = []any{
	locate.Rewrite, locate.Snapshot,

	repo.Commit{}.Patch, repo.Fix{}.Patch, repo.Issue{}.Hints, repo.Issue{}.Instructions, repo.Options{}.Restore,
	repo.Options{}.RunTests, repo.Open, (*repo.Repo).Check, (*repo.Repo).Instructions, (*repo.Repo).Patch, (*repo.Repo).Repair,
	(*repo.Repo).Tools, repo.Copy.Check, repo.Copy.Instructions, repo.Copy.Patch, repo.Copy.Repair, repo.Copy.Tools, new(repo.Issue),
	new(repo.Options),

	agent.Hooks{}.AfterStep, agent.Hooks{}.AfterTool, agent.Hooks{}.BeforeAction, agent.Hooks{}.BeforeStep, agent.Hooks{}.BeforeTool,
	agent.Hooks{}.OnDelta, agent.Hooks{}.OnWait, agent.Limits{}.Time, agent.Result{}.Stop, agent.Result{}.Usage,
	agent.Runner{}.Executor, agent.Runner{}.Limits, agent.Runner{}.Native, agent.Runner{}.Prompt, agent.Runner{}.Provider,
	agent.Step{}.Action, agent.Task{}.Check, agent.Task{}.Schema, agent.Abort, agent.DefaultPrompt, agent.Runner.Run,
	new(agent.Hooks), new(agent.Limits), new(agent.Result), new(agent.Runner), new(agent.Task), new(agent.Tool), agent.ErrNoAnswer,

	swebench.Options{}.RemoveImages, (*swebench.Suite).GradeLog, new(swebench.Options), new(swebench.Suite),

	bench.Listing{}.Version, bench.Scaffold{}.Version,

	extract.Action{}.Calls, extract.Action{}.Code, extract.Action{}.Unfinished, extract.Bare, extract.Block, extract.CodeTags,
	extract.Default, extract.Guard, extract.Harmony, extract.Hermes, extract.JSON, extract.Llama, extract.Mistral, extract.Native,
	extract.Python, extract.Qwen, extract.ReAct, extract.Shell, extract.XMLInvoke, new(extract.Action), new(extract.Extractor),
	new(extract.Func), new(extract.Input),

	mcp.Config{}.Args, mcp.Config{}.Browse, mcp.Config{}.CallTimeout, mcp.Config{}.Command, mcp.Config{}.Dir, mcp.Config{}.Env,
	mcp.Config{}.Headers, mcp.Config{}.Logger, mcp.Config{}.MaxBytes, mcp.Config{}.Name, mcp.Config{}.StartTimeout,
	mcp.Config{}.Transport, mcp.Config{}.URL, mcp.Prompt{}.Args, mcp.Prompt{}.Name, mcp.PromptArg{}.Name, mcp.Resource{}.Name,
	mcp.Server{}.IdleTimeout, mcp.Server{}.Instructions, mcp.Server{}.Logger, mcp.Server{}.MaxSessions, mcp.Server{}.Name,
	mcp.Server{}.OpenSession, mcp.Server{}.Prompts, mcp.Server{}.Resources, mcp.Server{}.Token, mcp.Server{}.Tools,
	mcp.Session{}.Close, mcp.Session{}.Tools, (*mcp.Client).Close, (*mcp.Client).GetPrompt, (*mcp.Client).Instructions,
	(*mcp.Client).Prompts, (*mcp.Client).ReadResource, (*mcp.Client).Resources, (*mcp.Client).Tools, mcp.Clients.Close,
	mcp.Clients.Tools, mcp.Server.Serve, new(mcp.Client), new(mcp.Config), new(mcp.Server), new(mcp.Session), new(mcp.ToolError),

	openai.Config{}.Backoff, openai.Config{}.Extra, openai.Config{}.Header, openai.Config{}.MaxFailures,
	openai.Config{}.MaxResponseBytes, openai.Config{}.MaxTokens, openai.Config{}.MaxWait, openai.Config{}.Pool,
	openai.Config{}.Timeout, (*openai.Client).Embed, (*openai.Env).DefaultModel, new(openai.Client), new(openai.Config),
	new(openai.Env), new(openai.Error),

	providertest.Handler, providertest.New,

	provider.FinishLength, provider.Call{}.ID, provider.Delta{}.Restart, provider.Embeddings{}.Usage, provider.Message{}.Calls,
	provider.Message{}.Reasoning, provider.Price{}.Input, provider.Reply{}.FirstToken, provider.Reply{}.Overrun,
	provider.Reply{}.Usage, provider.Reply{}.Warnings, provider.Request{}.MaxTokens, provider.Request{}.OnDelta,
	provider.Request{}.OnWait, provider.Usage{}.Estimated, provider.Usage{}.Input, provider.Fallback, provider.WithPrices,
	(*provider.Recording).Cache, (*provider.Recording).InOrder, (*provider.Recording).Record, (*provider.Recording).Replay,
	provider.Func.Complete, new(provider.Func), new(provider.Message), new(provider.Provider), new(provider.Recording),
	new(provider.Reply), new(provider.Request), new(provider.Usage), provider.ErrAuth, provider.ErrBadRequest,
	provider.ErrNotRecorded, provider.ErrOverflow, provider.ErrQuota, provider.ErrRateLimit, provider.ErrTransient,

	containerd.Options{}.Image, containerd.Options{}.NoPull, containerd.Options{}.Runtime, (*containerd.Client).Close,
	(*containerd.Client).Has, (*containerd.Client).Import, (*containerd.Client).Open, (*containerd.Client).Pull,
	(*containerd.Client).Remove, new(containerd.Options),

	docker.Options{}.Image, docker.Options{}.Network, docker.Options{}.NoPull, docker.Options{}.Runtime, (*docker.Client).Close,
	(*docker.Client).Has, (*docker.Client).Import, (*docker.Client).Open, (*docker.Client).Pull, (*docker.Client).Remove,
	new(docker.Options),

	rlimit.Auto, rlimit.Landlock, rlimit.Namespaces, rlimit.Unconfined, rlimit.Options{}.Isolation, rlimit.Options{}.Preload,
	rlimit.Options{}.Python, rlimit.NewServer, rlimit.Open, (*rlimit.Server).Close, (*rlimit.Server).Open, rlimit.Options.Open,
	new(rlimit.Options), rlimit.ErrUnconfined,

	sandbox.Failed, sandbox.Killed, sandbox.OK, sandbox.OutOfMemory, sandbox.TimedOut, sandbox.Code{}.Funcs, sandbox.Command{}.Env,
	sandbox.Config{}.Env, sandbox.Config{}.Image, sandbox.Config{}.Imports, sandbox.Config{}.Network, sandbox.Config{}.Python,
	sandbox.Config{}.Read, sandbox.Config{}.Workspace, sandbox.Config{}.Write, sandbox.Func{}.Final, sandbox.Info{}.Guards,
	sandbox.Info{}.ID, sandbox.Info{}.Imports, sandbox.Info{}.Python, sandbox.Info{}.Workspace, sandbox.Limits{}.Disk,
	sandbox.Limits{}.Memory, sandbox.Limits{}.OpenFiles, sandbox.Limits{}.Output, sandbox.Limits{}.Processes, sandbox.Limits{}.Time,
	sandbox.Progress{}.Image, sandbox.Result{}.Error, sandbox.Result{}.Status, sandbox.CopyIn, sandbox.CopyOut, sandbox.LoadConfig,
	sandbox.ReadFile, sandbox.WriteFile, sandbox.OpenerFunc.Open, new(sandbox.Code), new(sandbox.Config), new(sandbox.Executor),
	new(sandbox.Func), new(sandbox.Info), new(sandbox.Limits), new(sandbox.Opener), new(sandbox.Reserver), new(sandbox.Result),
	new(sandbox.Sandbox), new(sandbox.Status),
}

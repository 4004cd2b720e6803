// Package external makes scaffolds of other people's agents, so that they are measured
// like this module's own.
//
// A small file says how to install and start an agent. [Load] reads one, and
// [MiniSWEAgent] is ready-made:
//
//	version = 1
//	packages = ["some-agent==1.2"]
//	command = '"$AGENT_DIR/bin/some-agent" --task-file "$AGENT_TASK"'
//
// The agent runs inside the problem's sandbox, which gains no network for it. It finds a
// server on the sandbox's own loopback that speaks OpenAI's chat completions and
// Anthropic's Messages. That server is only a relay: each request leaves on the standard
// output of its command, and the host makes it with [bench.Attempt.Runner]'s provider.
// So the agent holds no key, cannot choose its model, is bound by the job's limits, and
// has its calls recorded. The trajectory has a step for each reply.
//
// docs/agents.md describes the file and what the agent is given.
package external

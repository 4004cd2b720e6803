// Package agentsmith is a library for agents that act by running code, and for
// measuring whether they work. A model writes a thought and some Python, a
// sandbox runs it, and the output is the next observation, until the answer is
// ready.
//
// This package holds nothing itself. Start with these:
//
//   - [github.com/agentsmith/agentsmith/agent]: the loop, tools and limits
//   - [github.com/agentsmith/agentsmith/provider/models]: models by name
//   - [github.com/agentsmith/agentsmith/sandbox/rlimit]: the default sandbox
//   - [github.com/agentsmith/agentsmith/mcp]: tools from and for other programs
//   - [github.com/agentsmith/agentsmith/bench]: experiments and their cost
package agentsmith

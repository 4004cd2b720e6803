// Package otel reports an agent's work to OpenTelemetry, as spans and metrics under
// version 1.41 of the semantic conventions for generative AI.
//
//	runner.Hooks = agent.JoinHooks(otel.Hooks(otel.Options{Agent: "support"}), runner.Hooks)
//
// A run is then a tree of spans below the span of its context, if there is one:
//
//	invoke_agent support
//	  step
//	    chat qwen3-32b
//	    execute_tool research
//	      invoke_agent research
//	        ...
//
// Tools get the context of their span, so what they trace is part of the tree. A sub-agent
// is too, if its Runner has the hooks. [Provider] adds the requests that no Runner makes.
//
// Prompts, replies, code, arguments, results and the texts of errors are left out unless
// [Options.Content] asks for them.
//
// The package uses only OpenTelemetry's API. The program chooses the SDK and the exporters.
package otel

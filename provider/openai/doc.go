// Package openai talks to any endpoint that speaks OpenAI's chat completions
// protocol: Groq, OpenRouter, Google, Together, Mistral, Cohere, Sarvam, OpenAI,
// Ollama, llama.cpp and others.
//
// [FromEnv] makes a [Client] from a name such as "groq:openai/gpt-oss-120b" and the
// keys in the environment. [Env] does the same for several clients, which then
// share their keys, and [New] reads no environment at all.
//
// A client deals with what it can by itself. A key that meets a rate limit is
// suspended until its reset, one that is spent or rejected is retired, and the next
// is tried at once. Server and network failures are retried. A parameter that the
// model refuses is dropped, remembered and reported in the reply's warnings.
// What remains is a [*provider.Error] that matches one of package provider's kinds
// under [errors.Is]. No wait outlasts the context's deadline.
//
// A server that turns out to be an Ollama is asked through its own API, since only that
// can set the size of the context and refuse a prompt that does not fit.
//
// # Beneath langchaingo
//
// langchaingo's OpenAI client makes each attempt: it writes the messages, the tools,
// the stops, the output cap and JSON mode, and reads the completion. Its HTTP client
// is ours, and mends what it gets wrong in v0.1.14:
//
//   - It has one key, sends OPENAI_API_KEY to any URL, never retries, and turns an
//     error into a string without the headers. So the request is sent by the layer
//     that all our providers share, which owns keys, retries and the sorting of errors.
//   - It sends an unset temperature as 0, and cannot send top_p, a seed of 0, an
//     effort, a whole JSON Schema or a signature. Those are added to its request.
//   - It reports a stream that broke or held an error as a success, fails on an event
//     of more than 64 KiB, and joins the pieces of tool calls without their index. So
//     a stream is gathered into one completion before langchaingo sees it.
//   - It fails on content in parts and on arguments that are an object, and loses the
//     cost, the field "reasoning" and signatures. So that completion is rewritten as
//     OpenAI itself would send it, and the rest is kept aside.
//   - Its embeddings lose the usage and ignore the index, so [Client.Embed] does
//     without it.
package openai

// Package openai talks to any endpoint that speaks OpenAI's chat completions
// protocol: Groq, OpenRouter, Google, Together, Mistral, Cohere, Sarvam, OpenAI,
// Ollama, llama.cpp and others.
//
// [FromEnv] makes a [Client] from a name such as "groq:qwen/qwen3-32b" and the
// keys in the environment. [Env] does the same for several clients, which then
// share their keys, and [New] reads no environment at all.
//
// A client deals with what it can by itself. A key that meets a rate limit rests
// until its reset, one that is spent or rejected is retired, and the next is
// tried at once. Server and network failures are retried. A parameter that the
// model refuses is dropped, remembered and reported in the reply's warnings.
// What remains is an [*Error] that matches one of package provider's kinds under
// [errors.Is]. No wait outlasts the context's deadline.
//
// langchaingo's OpenAI client writes the conversation and reads the answer. The
// layer beneath it, which is most of this package, owns keys, retries, sampling
// parameters and streams, and brings each server's answer into one form.
package openai

// Package provider defines how the library talks to a language model.
//
// A [Provider] has one method. Package openai implements it for
// OpenAI-compatible endpoints, and [Func] turns a function into one.
package provider

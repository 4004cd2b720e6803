// Package sandbox defines where a model's code and commands run.
package sandbox

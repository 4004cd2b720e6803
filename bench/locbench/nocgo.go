//go:build !cgo

package locbench

const hasCgo = false

//go:build !cgo

package locbench

const parsesPython = false

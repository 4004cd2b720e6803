//go:build cgo

package locbench

// parsesPython reports whether package locate finds the functions of Python.
const parsesPython = true

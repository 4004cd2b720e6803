//go:build cgo

package locbench

// hasCgo reports whether package locate finds the functions of other languages than Go.
const hasCgo = true

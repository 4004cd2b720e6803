//go:build !linux

package sandboxtest

import "io/fs"

func changeTime(fs.FileInfo) int64 { return 0 }

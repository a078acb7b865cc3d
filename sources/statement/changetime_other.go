//go:build !linux && !darwin

package statement

import "io/fs"

func changeTime(fs.FileInfo) int64 { return 0 }

package statement

import (
	"io/fs"
	"syscall"
)

// changeTime is when the file was last written to, which no program can set back.
func changeTime(info fs.FileInfo) int64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ctimespec.Nano()
	}
	return 0
}

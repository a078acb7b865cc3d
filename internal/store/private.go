package store

import (
	"errors"
	"os"
	"path/filepath"
)

// createPrivately makes a new SQLite file that only its owner can read. SQLite gives the file's log the same permissions.
func (s *Store) createPrivately() {
	if s.file == "" {
		return
	}
	// A file that exists must not be opened: closing it would drop the locks that SQLite holds in this process.
	// Any other failure is SQLite's to report.
	if file, err := os.OpenFile(s.file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	}
}

// restrictPermissions makes the SQLite files private if every user can open them. A file that is shared only with a group is left alone,
// as that was deliberate.
func (s *Store) restrictPermissions() {
	// SQLite keeps the log beside the file that a link leads to.
	file, err := filepath.EvalSymlinks(s.file)
	if s.file == "" || err != nil {
		return
	}
	for _, path := range []string{file, file + "-wal", file + "-shm"} {
		info, err := os.Stat(path)
		if err != nil || info.Mode().Perm()&0o007 == 0 {
			continue
		}
		if err := os.Chmod(path, info.Mode().Perm()&0o700); err != nil && !errors.Is(err, os.ErrNotExist) {
			s.log.Warn("every user can read the store; have its owner run chmod 600 on it", "error", err)
		}
	}
}

package testdb

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
)

// Package managers keep the server's programs off the PATH.
var programFolders = []string{
	"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/libexec/postgresql*", "/usr/sbin", "/usr/libexec",
	"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin",
}

// Find returns the real path of a program such as postgres, psql or pgbouncer.
func Find(program string) (string, error) {
	if path, err := exec.LookPath(program); err == nil {
		return filepath.EvalSymlinks(path)
	}
	for _, folder := range programFolders {
		if paths, _ := filepath.Glob(filepath.Join(folder, program)); len(paths) > 0 {
			return slices.Max(paths), nil
		}
	}
	return "", fmt.Errorf("%s is not installed; `make test` installs it or says how to", program)
}

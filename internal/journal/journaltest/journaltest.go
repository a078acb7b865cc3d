// Package journaltest has hledger and Beancount judge a journal.
package journaltest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var checkers = map[string][]string{"hledger": {"hledger", "check", "-f"}, "beancount": {"bean-check", "--no-cache"}}

// Check returns the program's complaint about a journal in one of the two formats. It skips the test if that is not installed.
func Check(t *testing.T, format string, journal []byte) error {
	t.Helper()
	command := checkers[format]
	if _, err := exec.LookPath(command[0]); err != nil {
		t.Skipf("%s is not installed", format)
	}
	path := filepath.Join(t.TempDir(), "books."+format)
	if err := os.WriteFile(path, journal, 0o600); err != nil {
		t.Fatal(err)
	}
	run := exec.CommandContext(t.Context(), command[0], append(command[1:], path)...) //nolint:gosec // one of the checkers
	run.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
	if said, err := run.CombinedOutput(); err != nil || len(said) > 0 {
		return fmt.Errorf("%s refuses the journal (%v): %s", format, err, said) //nolint:errorlint // it may be nil
	}
	return nil
}

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
)

func TestInstalledBinary(t *testing.T) {
	w := newWorld(t)
	bin := t.TempDir()
	install := exec.CommandContext(t.Context(), "go", "install", ".")
	install.Env = append(os.Environ(), "GOBIN="+bin)
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	payrecon := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "payrecon"), args...)
		cmd.Dir, cmd.Env = w.dir, []string{"TMPDIR=" + w.dir}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("payrecon %s: %v\n%s", args[0], err, out)
		}
		return string(out)
	}

	// It is given only a payrecon.yaml, and runs on the real clock.
	w.clock.Store(time.Now().Unix())
	w.loseWebhooks("1042")
	w.write("payrecon.yaml", os.Expand(strings.TrimPrefix(w.configuration(), "store: ${STORE}\n"), func(name string) string { return w.env[name] }))
	contains(t, payrecon("run"), "1042", "1 fixed")
	equal(t, "the order", w.state("1042"), sandbox.Paid)
	contains(t, w.lastSummary(), "1 fixed")
	must(os.Stat(filepath.Join(w.dir, "payrecon.db")))
}

package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"payrecon/internal/sandbox"
)

var binFolder string

func TestMain(m *testing.M) {
	// The tests often wait for a server, so a few more than there are processors keep those busy.
	if err := flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)+3)); err != nil {
		panic(err)
	}
	// They allocate much and keep little, and by default a quarter of their time would go to collecting garbage.
	debug.SetGCPercent(600)
	binFolder = must(os.MkdirTemp("", "payrecon-bin"))
	defer os.RemoveAll(binFolder)
	m.Run()
}

// binary installs payrecon once for all tests.
var binary = sync.OnceValues(func() (path string, err error) {
	install := exec.Command("go", "install", ".")
	install.Env = append(os.Environ(), "GOBIN="+binFolder)
	if out, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return filepath.Join(binFolder, "payrecon"), nil
})

// process is the installed binary at work in the world's folder. It runs on the real clock.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

// spawn starts a process with the world's variables and the configuration that was last written. It ends with the test.
func (w *world) spawn(args ...string) *process {
	w.Helper()
	path, err := binary()
	w.check(err)
	p := &process{Cmd: exec.CommandContext(w.Context(), path, args...)}
	p.Dir, p.Stdout, p.Stderr, p.Env = w.dir, &p.stdout, &p.stderr, []string{"TMPDIR=" + w.dir}
	for name, value := range w.env {
		p.Env = append(p.Env, name+"="+value)
	}
	w.check(p.Start())
	return p
}

// wait gives the code -1 to a process that a signal ended.
func (p *process) wait() outcome {
	_ = p.Wait()
	return outcome{p.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}
}

func TestInstalledBinary(t *testing.T) {
	w := newWorld(t)
	w.clock.Store(time.Now().Unix())
	w.loseWebhooks("1042")
	// It is given only a payrecon.yaml.
	w.write("payrecon.yaml", os.Expand(strings.TrimPrefix(w.configuration(), "store: ${STORE}\n"), func(name string) string { return w.env[name] }))
	w.env = nil
	out := w.spawn("run").wait()
	equal(t, "the exit code, with "+out.stderr, out.code, exitComplete)
	contains(t, out.stdout, "1042", "1 fixed")
	equal(t, "the order", w.state("1042"), sandbox.Paid)
	contains(t, w.lastSummary(), "1 fixed")
	must(os.Stat(filepath.Join(w.dir, "payrecon.db")))
}

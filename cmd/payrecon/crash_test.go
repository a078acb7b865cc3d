package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"payrecon/internal/sandbox/fakestripe"
)

const faultVariable = "PAYRECON_TEST_FAULT"

// faults are ways for a worker to end that no recover in payrecon's own code could catch.
var faults = map[string]func(){
	"panic":       func() { panic(errors.New(buyer + " paid with " + fakestripe.LiveKey + "\nfatal error: " + buyer)) },
	"nil pointer": func() { var p *process; fmt.Print(p.Cmd) },
	"fatal error": func() { new(sync.Mutex).Unlock() },
	"killed":      func() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) },
}

// With faultVariable set, the test binary is payrecon, whose worker meets that fault in a goroutine of its own.
func init() {
	fault := faults[os.Getenv(faultVariable)]
	if fault == nil {
		return
	}
	if os.Getenv(workerVariable) != "" {
		go fault()
		time.Sleep(time.Hour)
	}
	main()
}

func (w *world) crashes(fault string, args ...string) outcome {
	w.Helper()
	p := &process{Cmd: exec.CommandContext(w.Context(), must(os.Executable()), args...)}
	p.Stderr = &p.stderr
	p.Env = []string{faultVariable + "=" + fault, "GORACE=atexit_sleep_ms=0"}
	for name, value := range w.env {
		p.Env = append(p.Env, name+"="+value)
	}
	w.check(p.Start())
	out := p.wait()
	equal(w, "the exit code after "+fault+", with "+out.stderr, out.code, exitIncomplete)
	return out
}

func TestACrashIsReportedLikeAFailedRun(t *testing.T) {
	w := newWorld(t)
	m, _ := w.watchWithMonitor()
	w.clock.Store(time.Now().Add(-hour).Unix())
	w.run()
	m.take()
	for i, c := range []struct{ fault, command, want string }{
		{"panic", "run", "crashed: a panic, in payrecon/cmd/payrecon.init.func"},
		{"nil pointer", "serve", "crashed: runtime error: invalid memory address or nil pointer dereference, in"},
		{"fatal error", "run", "crashed: sync: unlock of unlocked mutex"},
		{"killed", "serve", "crashed: it was killed"},
	} {
		out := w.crashes(c.fault, c.command)
		w.summaries(2 + i)
		contains(t, out.stderr, c.want)
		contains(t, w.lastSummary(), "FAILED", c.want)
		omits(t, out.stderr+w.lastSummary(), buyer, fakestripe.LiveKey)
		equal(t, "the requests", m.take(), "PUT /metrics/job/payrecon/shop/books")
		contains(t, w.textfile(), `payrecon_last_run_complete{shop="books"} 0`, `payrecon_last_crash_timestamp_seconds{shop="books"} 1.`)
	}

	// Somebody is watching this one.
	contains(t, w.crashes("panic", "run", "--dry-run").stderr, "crashed: a panic", "\tat ", "crash_test.go:")
	w.summaries(5)

	w.wait(2 * hour)
	w.run()
	contains(t, w.textfile(), `payrecon_last_run_complete{shop="books"} 1`)
}

func TestSignalsReachTheWorker(t *testing.T) {
	w := newWorld(t)
	w.env["PAYRECON_CONFIG"] = "payrecon.yaml"
	equal(t, "the exit code without a configuration", w.spawn("run").wait().code, exitUsage)
	w.write("payrecon.yaml", w.configuration())
	for signal, want := range map[syscall.Signal]string{syscall.SIGTERM: "payrecon: ", syscall.SIGABRT: "crashed: SIGABRT"} {
		w.env["STORE"] = signal.String() + ".db"
		reached := w.hangStripe()
		p := w.spawn("run")
		<-reached
		w.check(p.Process.Signal(signal))
		out := p.wait()
		equal(t, "the exit code, with "+out.stderr, out.code, exitIncomplete)
		contains(t, out.stderr, want)
		equal(t, "whether it crashed", strings.Contains(out.stderr, "crashed"), signal == syscall.SIGABRT)
	}
}

func TestARequestThatPanicsIsToldOnce(t *testing.T) {
	w := newWorld(t)
	w.write("payrecon.yaml", w.configuration())
	log := &replica{w: w}
	a := app{configPath: w.env["PAYRECON_CONFIG"], stderr: log, now: w.now, lookupEnv: func(name string) (string, bool) { return w.env[name], w.env[name] != "" }}
	w.check(a.withJob(t.Context(), func(j *job) error {
		handler := (&server{job: j}).reportingPanics(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(buyer) }))
		for range 2 {
			reply := httptest.NewRecorder()
			handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/", nil))
			equal(t, "the answer", reply.Code, http.StatusInternalServerError)
		}
		return nil
	}))
	w.summaries(1)
	contains(t, w.lastSummary(), "crashed: a panic, in payrecon/cmd/payrecon.TestARequestThatPanics")
	omits(t, log.logged()+w.lastSummary(), buyer)
}

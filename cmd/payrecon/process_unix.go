//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// A Go program cannot recover from a panic in a goroutine that a library started, or from a fatal error of the runtime.
// It prints whatever the panic held, and exits with 2, which to payrecon's users means "do not try again".
// So payrecon starts a copy of itself, the worker, to do the work, and stays behind as its parent to report a crash.

const (
	// workerVariable marks a worker, and holds two file descriptors: the real standard error, and a pipe that ends with the parent.
	workerVariable = "PAYRECON_WORKER"
	// workerExitBase is added to the worker's exit code, so that the parent can tell a normal exit from the runtime's code for a crash.
	workerExitBase = 80
	// maxTraceBytes is enough for the goroutine that crashed, which the runtime prints first.
	maxTraceBytes = 1 << 20
)

// abortSignals make a Go program crash.
var abortSignals = []os.Signal{syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGILL, syscall.SIGTRAP, syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGSYS}

func runProcess() int {
	var stderr, parent uintptr
	if _, err := fmt.Sscan(os.Getenv(workerVariable), &stderr, &parent); err == nil {
		return workerExitBase + runWorker(os.NewFile(stderr, "/dev/stderr"), os.NewFile(parent, "parent"))
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, slices.Concat(stopSignals, abortSignals)...)
	w, err := startWorker()
	if err != nil {
		signal.Stop(signals)
		fmt.Fprintln(os.Stderr, "payrecon: a crash would not be reported, because no second process can be started:", err)
		return runWithoutWorker()
	}
	code, crashed := w.wait(signals)
	signal.Stop(signals)
	if crashed == nil {
		return code
	}
	return reportWorkerCrash(crashed)
}

// runWorker writes its own messages to stderr. Descriptor 2 is left to the Go runtime, so the parent reads only crash traces from it.
func runWorker(stderr, parent *os.File) int {
	runtimeStderr = os.Stderr
	os.Stderr = stderr
	log.SetOutput(stderr)
	go func() {
		// The pipe closes when the parent is killed, and the worker must then end too.
		_, _ = io.Copy(io.Discard, parent)
		os.Exit(workerExitBase + exitIncomplete)
	}()
	// A terminal or systemd signals both processes, so the worker may get one signal twice. Only the parent acts on a second signal.
	ctx, _ := signalContext()
	return runCommandLine(ctx)
}

// runtimeStderr keeps descriptor 2 from being closed by the garbage collector.
var runtimeStderr *os.File //nolint:unused // it is only held

type worker struct {
	*exec.Cmd
	// trace receives what the worker's runtime printed, once the worker has ended.
	trace chan string
}

func startWorker() (*worker, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// The worker inherits plain descriptors under their own numbers. ExtraFiles would displace those that the caller passed, as in --config /dev/fd/3.
	stderr, err := syscall.Dup(syscall.Stderr)
	if err != nil {
		return nil, err
	}
	defer syscall.Close(stderr)
	var alive [2]int
	if err := syscall.Pipe(alive[:]); err != nil {
		return nil, err
	}
	defer syscall.Close(alive[0])
	// The other end stays open, in this process alone, until it ends.
	syscall.CloseOnExec(alive[1])

	w := &worker{Cmd: exec.Command(self, os.Args[1:]...), trace: make(chan string, 1)}
	w.Args[0] = os.Args[0]
	w.Env = append(os.Environ(), fmt.Sprintf("%s=%d %d", workerVariable, stderr, alive[0]))
	w.Stdin = os.Stdin
	w.Stdout = os.Stdout
	printed, err := w.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := w.Start(); err != nil {
		return nil, err
	}
	go func() {
		trace, _ := io.ReadAll(io.LimitReader(printed, maxTraceBytes))
		_, _ = io.Copy(io.Discard, printed)
		w.trace <- string(trace)
	}()
	return w, nil
}

// wait passes signals on until the worker has ended, and returns its exit code or its crash.
func (w *worker) wait(signals <-chan os.Signal) (int, *crash) {
	var giveUp <-chan time.Time
	for {
		select {
		case trace := <-w.trace:
			return w.outcome(trace)
		case received := <-signals:
			if slices.Contains(stopSignals, received) {
				if giveUp != nil {
					return w.kill(), nil
				}
				giveUp = time.After(exitAfter)
			}
			_ = w.Process.Signal(received) // it may have ended
		case <-giveUp:
			return w.kill(), nil
		}
	}
}

// kill does not wait, as a process that hangs on a network drive may never end.
func (w *worker) kill() int {
	_ = w.Process.Kill() // it may have ended
	fmt.Fprintln(os.Stderr, gaveUpMessage)
	return exitIncomplete
}

func (w *worker) outcome(trace string) (int, *crash) {
	err := w.Wait()
	failure, ended := errors.AsType[*exec.ExitError](err)
	if !ended {
		return 0, &crash{cause: "the worker ended without a result"}
	}
	status := failure.Sys().(syscall.WaitStatus)
	switch {
	case status.Exited() && status.ExitStatus() >= workerExitBase:
		// The runtime may have been asked to print, as by GODEBUG.
		fmt.Fprint(os.Stderr, trace)
		return status.ExitStatus() - workerExitBase, nil
	case status.Exited():
		return 0, readCrash(trace)
	case status.Signal() == syscall.SIGKILL:
		return 0, &crash{cause: "it was killed, as the system does when memory runs out"}
	case status.Signal() == syscall.SIGPIPE || slices.Contains(stopSignals, os.Signal(status.Signal())):
		// Nobody reads the output any more, or the worker was stopped before it had begun.
		return exitIncomplete, nil
	}
	return 0, readCrash(trace)
}

// reportWorkerCrash reads the configuration, which may be what the worker crashed on.
func reportWorkerCrash(c *crash) (code int) {
	defer func() {
		if recover() != nil {
			fmt.Fprintln(os.Stderr, "payrecon:", c)
		}
		code = exitIncomplete
	}()
	fmt.Fprint(os.Stderr, c.stack())
	a := processApp()
	a.crash = c
	return a.main(context.Background(), os.Args[1:])
}

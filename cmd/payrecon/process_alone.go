package main

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"time"
)

// runWithoutWorker does the work in this process, where no worker can be started. No parent can report a crash then, so a crash exits with
// the system's status for an abort, and not with Go's code 2.
func runWithoutWorker() int {
	debug.SetTraceback("crash")
	ctx, stop := signalContext()
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, func() {
		stop()
		time.Sleep(exitAfter)
		fmt.Fprintln(os.Stderr, gaveUpMessage)
		os.Exit(exitIncomplete)
	})
	return runCommandLine(ctx)
}

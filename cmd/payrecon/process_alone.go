package main

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"time"
)

// workAlone is for a process that can start no worker. Nothing is left to report its crash, which ends it with the
// system's own status for an abort instead of Go's exit code 2.
func workAlone() int {
	debug.SetTraceback("crash")
	ctx, stop := untilStopped()
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, func() {
		stop()
		time.Sleep(exitAfter)
		fmt.Fprintln(os.Stderr, gaveUpMessage)
		os.Exit(exitIncomplete)
	})
	return work(ctx)
}

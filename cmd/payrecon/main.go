// Command payrecon finds the orders whose money disagrees with their payment providers.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"
	_ "time/tzdata" // a container may have no zone files
)

// ballast is never touched, so it takes no memory. It spares a small run the frequent collections that suit a large one.
var ballast []byte //nolint:unused // holding it is its use

func main() {
	// Records hold no pointers, so collecting often is cheap, and it keeps the peak close to the data's size.
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, 24<<20)
		debug.SetGCPercent(20)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, func() {
		stop()
		time.Sleep(exitAfter)
		fmt.Fprintln(os.Stderr, "payrecon: gave up waiting for the work to stop; the next run takes it up")
		os.Exit(exitIncomplete)
	})
	a := app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, lookupEnv: os.LookupEnv, now: time.Now}
	os.Exit(a.main(ctx, os.Args[1:]))
}

// Command payrecon finds the orders whose money disagrees with their payment providers.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
	_ "time/tzdata" // a container may have no zone files
)

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollector(struct{}{})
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

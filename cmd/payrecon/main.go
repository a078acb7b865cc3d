// Command payrecon finds the orders whose money disagrees with their payment providers.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
	_ "time/tzdata" // a container may have no zone files
)

var stopSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}

const gaveUpMessage = "payrecon: gave up waiting for the work to stop; the next run takes it up"

func main() { os.Exit(runProcess()) }

func processApp() *app {
	return &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, lookupEnv: os.LookupEnv, now: time.Now}
}

// signalContext ends when the process is asked to stop.
func signalContext() (context.Context, func()) {
	return signal.NotifyContext(context.Background(), stopSignals...)
}

// runCommandLine carries out the command line in this process, and returns the exit code.
func runCommandLine(ctx context.Context) int {
	if os.Getenv("GOGC") == "" {
		paceCollector(heapSizes{})
	}
	return processApp().main(ctx, os.Args[1:])
}

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"payrecon/alerts"
)

// recordCrashTimeout leaves time for Slack when the store hangs.
const recordCrashTimeout = 5 * time.Second

// crash is the part of a crash that is safe to report: the runtime's own message and the places in the code. It never has the value of a
// panic or an argument, either of which may be a secret or a buyer's data.
type crash struct {
	cause string
	calls []call // the innermost first
}

type call struct{ function, place string }

var (
	runtimeMessage = regexp.MustCompile(`(?m)^(?:panic: (runtime error: [^\n\[]*|assignment to entry in nil map|(?:send on|close of) \w+ channel)|fatal error: (.*)|(SIG[A-Z]+: .*))`)
	tracedCall     = regexp.MustCompile(`(?m)^(?:created by )?(\S+?)(?:\([^()\n]*\)| in goroutine \d+)?\n\t\S*?([^/\s]+\.go:\d+)`)
	tracedStack    = regexp.MustCompile(`(?ms)^goroutine [1-9]\d* [^\n]*:\n(.*?)(?:\n\n|\z)`)
)

// readCrash reads what the runtime prints as a program crashes.
func readCrash(trace string) *crash {
	c := &crash{cause: "a panic"}
	if words := runtimeMessage.FindStringSubmatch(trace); words != nil {
		c.cause = strings.TrimSpace(strings.Join(words[1:], ""))
	}
	if stack := tracedStack.FindStringSubmatch(trace); stack != nil {
		for _, found := range tracedCall.FindAllStringSubmatch(stack[1], -1) {
			// The calls above a panic are those that handle it.
			if found[1] == "panic" {
				c.calls = nil
				continue
			}
			c.calls = append(c.calls, call{found[1], found[2]})
		}
	}
	return c
}

func (c *crash) Error() string {
	for _, at := range c.calls {
		if strings.HasPrefix(at.function, "payrecon/") || strings.HasPrefix(at.function, "main.") {
			return fmt.Sprintf("crashed: %s, in %s (%s)", c.cause, at.function, at.place)
		}
	}
	return "crashed: " + c.cause
}

func (c *crash) stack() string {
	var text strings.Builder
	for _, at := range c.calls {
		fmt.Fprintf(&text, "\tat %s (%s)\n", at.function, at.place)
	}
	return text.String()
}

// reportCrash runs in place of a command that crashed in the worker. Only unattended commands report it to Slack and the metrics.
func (a *app) reportCrash(cmd *cobra.Command) error {
	dryRun, _ := cmd.Flags().GetBool("dry-run") // false where there is no such flag
	unwatched := cmd.Parent() == cmd.Root() && (cmd.Name() == "run" || cmd.Name() == "serve")
	if !unwatched || dryRun {
		return a.crash
	}
	c, table, err := a.loadConfig()
	if err == nil {
		err = a.withParts(c, table, func(j *job) error {
			j.progress.finish()
			j.runAfterTasks(cmd.Context(), j.failureNotice(a.crash), j.recordCrash)
			return nil
		})
	}
	return exitError{exitIncomplete, errors.Join(a.crash, err)}
}

func (j *job) recordCrash(ctx context.Context) error {
	bounded, cancel := context.WithTimeout(ctx, recordCrashTimeout)
	defer cancel()
	err := j.store.Migrate(bounded)
	if err == nil {
		err = j.store.NoteCrash(bounded, j.engine.Now())
	}
	return errors.Join(err, j.publishMetrics(ctx))
}

// reportingPanics answers 500 to a request that panics, and reports each place in the code once. net/http would log the panic's value,
// which may be a secret, and alert nobody.
func (s *server) reportingPanics(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			value := recover()
			if value == nil {
				return
			}
			if value == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so
				panic(value)
			}
			http.Error(w, "payrecon failed on this request; its log says where", http.StatusInternalServerError)
			s.reportPanic(r.Context(), value)
		}()
		handler.ServeHTTP(w, r)
	})
}

// reportPanic must be called from the deferred function that recovered the value, where the stack still shows the place.
func (s *server) reportPanic(ctx context.Context, value any) {
	headline, _, _ := strings.Cut(fmt.Sprint(value), "\n")
	c := readCrash("panic: " + headline + "\n\n" + string(debug.Stack()))
	s.engine.Log.Error("a request "+c.Error(), "stack", c.stack())
	if _, told := s.reportedPanics.LoadOrStore(c.Error(), true); !told {
		s.runAfterTasks(ctx, s.recordCrash, func(ctx context.Context) error {
			if slack, ok := s.engine.Notifier.(*alerts.Slack); ok {
				return slack.Tell(ctx, "⛔ A request to the server crashed", []string{c.Error(), "The server goes on."})
			}
			return nil
		})
	}
}

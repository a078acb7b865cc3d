package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"payrecon/alerts"
	"payrecon/internal/duration"
	"payrecon/reconcile"
	"payrecon/reconcile/engine"
)

// Kubernetes kills a pod 30 s after SIGTERM. The engine takes up to 23 s to store what it has and give up the lease.
const (
	abandonAfter          = 24 * time.Second
	afterRunTimeoutOnStop = 3 * time.Second
	exitAfter             = 28 * time.Second

	afterRunTimeout = 15 * time.Second
)

var errStuck = errors.New("the run did not stop when told to; a file or a network drive may be hanging")

func (j *job) withDeadline(ctx context.Context) (context.Context, func()) {
	return context.WithTimeoutCause(ctx, j.config.Deadline,
		fmt.Errorf("the deadline of %s passed; if nothing hangs, raise `deadline`", duration.Format(j.config.Deadline)))
}

// migrate also refuses a store that a newer release has taken over.
func (j *job) migrate(ctx context.Context) error {
	ctx, cancel := j.withDeadline(ctx)
	defer cancel()
	return withCause(ctx, j.store.Migrate(ctx))
}

func withCause(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); err != nil && cause != nil && !errors.Is(err, cause) {
		return fmt.Errorf("%w: %w", cause, err)
	}
	return err
}

// reconcile calls Engine.Run within the deadline, and then publishes the metrics, prunes the store and calls the heartbeat. tellFailure
// says whether to tell Slack if the run produces no report.
func (j *job) reconcile(ctx context.Context, options engine.RunOptions, tellFailure bool) (r *reconcile.Report, err error) {
	err = j.migrate(ctx)
	refusedByServer := err != nil && !strings.HasPrefix(string(j.config.Store), "sqlite:")
	if err == nil {
		r, err = j.runWithinDeadline(ctx, options)
	}
	// A set-up error is only printed, since whoever sets payrecon up is watching. A store server's refusal also goes to Slack, because its
	// password may be changed long afterwards.
	if _, setup := errors.AsType[*reconcile.SetupError](err); setup && !refusedByServer {
		return nil, err
	}
	if errors.Is(err, engine.ErrOtherShop) {
		// No metrics are published, because the store holds another shop's records.
		if tellFailure && !options.DryRun {
			j.runAfterTasks(ctx, j.failureNotice(err))
		}
		return nil, usageError(err)
	}
	if options.DryRun || errors.Is(err, engine.ErrSlotDone) {
		return r, err
	}
	tasks := []func(context.Context) error{j.publishMetrics}
	switch {
	case r == nil && tellFailure && ctx.Err() == nil:
		tasks = append(tasks, j.failureNotice(err))
	case r != nil && r.Complete():
		tasks = append(tasks, func(ctx context.Context) error {
			return j.store.PruneRuns(ctx, j.engine.Now().Add(-j.config.KeepRuns))
		}, j.inbox.Prune)
		if err == nil && len(options.Providers) == 0 {
			tasks = append(tasks, j.config.Monitoring.Ping)
		}
	}
	j.runAfterTasks(ctx, tasks...)
	return r, err
}

func (j *job) runWithinDeadline(ctx context.Context, options engine.RunOptions) (*reconcile.Report, error) {
	ctx, cancel := j.withDeadline(ctx)
	defer cancel()
	var (
		r   *reconcile.Report
		err error
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		r, err = j.engine.Run(ctx, options)
	}()
	select {
	case <-done:
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(abandonAfter):
			return nil, withCause(ctx, errStuck)
		}
	}
	return r, withCause(ctx, err)
}

func (j *job) failureNotice(cause error) func(context.Context) error {
	return func(ctx context.Context) error {
		if slack, ok := j.engine.Notifier.(*alerts.Slack); ok {
			return slack.Failed(ctx, errors.New(j.engine.Redact(cause.Error())))
		}
		return nil
	}
}

// runAfterTasks runs the tasks side by side, and only logs a failure: an exit code would make Kubernetes repeat a finished run.
func (j *job) runAfterTasks(ctx context.Context, tasks ...func(context.Context) error) {
	within := afterRunTimeout
	if ctx.Err() != nil {
		within = afterRunTimeoutOnStop
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), within)
	defer cancel()
	var workers sync.WaitGroup
	for _, task := range tasks {
		workers.Go(func() {
			if err := task(ctx); err != nil {
				j.engine.Log.Warn("after the run", "error", err)
			}
		})
	}
	workers.Wait()
}

func (j *job) publishMetrics(ctx context.Context) error {
	return j.config.Monitoring.Publish(ctx, j.metrics())
}

func (j *job) metrics() alerts.Metrics {
	return alerts.Metrics{Shop: j.config.Name, Providers: j.config.ProviderNames(), Schedules: j.config.ScheduleNames(), Read: j.store.Overview, LastCrash: j.store.LastCrash}
}

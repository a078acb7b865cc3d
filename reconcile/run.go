package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// How long a run that was told to stop may take to store and report what it has. Kubernetes allows 30 s.
const shutdownGrace = 20 * time.Second

type RunOptions struct {
	// Window is zero to continue from the checkpoints. An explicit one leaves them alone.
	Window Window
	// DryRun sends nothing and changes nothing.
	DryRun bool
	// Providers narrows which are listed. All are still asked about the orders.
	Providers []string
	// OnlyChanges posts only what is news. The next full report takes in what such runs found.
	OnlyChanges bool
	// Slot is completed once, however many processes try.
	Slot Slot
	// SameShop is a person's word against ErrOtherShop.
	SameShop bool
	// Movements asks for the money that moved in the window. Recall and RecallPayouts are read even if no listing has them.
	Movements     bool
	Recall        []Keyed
	RecallPayouts []string

	// For a backfill: a run is one of its steps, or ends it.
	isStep, withoutOrders bool
	steps                 *steps
}

// Run reconciles, repairs and reports. A source that cannot be read is a Problem of the report.
// A report and an error together mean that the run was stored, but its message is still in the outbox.
func (e *Engine) Run(ctx context.Context, options RunOptions) (*Report, error) {
	if !options.DryRun {
		held, release, err := e.Store.Lease(ctx)
		if err != nil {
			return nil, err
		}
		defer release()
		ctx = held
	}
	store, cancel := outlast(ctx)
	defer cancel()

	if err := e.checkSlot(ctx, options.Slot); err != nil {
		return nil, err
	}
	started := time.Now()
	options, err := e.backfill(ctx, store, options)
	if err != nil {
		return nil, err
	}
	g, d, err := e.read(ctx, options)
	if err != nil {
		return nil, err
	}
	watches := g.attachWatches()
	var before map[*Case]condition
	if options.OnlyChanges {
		before = conditions(d.cases)
	}
	if err := d.update(store); err != nil {
		return nil, err
	}
	report := &Report{RunID: runID(g.now, d.run, options.DryRun), StartedAt: g.now, DryRun: options.DryRun, Window: g.window, Notes: g.notices}
	report.OnlyChanges = options.OnlyChanges
	report.Basis = e.Basis
	report.Coverage = g.coverage()
	if report.Incidents, err = d.repair(ctx, store); err != nil {
		return nil, err
	}
	d.report(report)
	if err := g.lookBack(store, d, before, report); err != nil {
		return nil, err
	}
	g.checkHealth(report)
	if ctx.Err() != nil && !report.Complete() {
		report.Problems = slices.Insert(report.Problems, 0, Problem{"run", "it was stopped: " + context.Cause(ctx).Error()})
	}
	if g.resumes() {
		report.Notes = append(report.Notes, fmt.Sprintf(
			"Orders that change without a new updated_at are noticed once a day, for %d days after their last known change.", e.Horizon/day))
	}
	if options.Movements {
		movements, caveats := g.movements(options.Window)
		report.Movements = movements
		report.Notes = append(report.Notes, caveats...)
	}
	report.Duration = time.Since(started)
	if options.DryRun {
		return report, nil
	}

	if g.halt == nil {
		g.progress.Watches = slices.Concat(watches, d.watches())
	}
	post := g.keepRoutine(d.run, report, errors.Is(ctx.Err(), context.Canceled))
	if err := e.finish(store, g, d.run, report, post); err != nil {
		return nil, err
	}
	return report, e.deliver(store)
}

func (d *docket) watches() (watches []Watch) {
	for i := range d.assessments {
		// A case is read on every run anyway.
		if a := &d.assessments[i]; a.watch != nil && len(a.cases) == 0 && (a.found == nil || a.found.Number == 0) {
			watches = append(watches, *a.watch)
		}
	}
	return watches
}

// read gathers both sides and completes their groups.
func (e *Engine) read(ctx context.Context, options RunOptions) (*gathering, *docket, error) {
	g := &gathering{survey: e.newSurvey(), options: options}
	d := &docket{survey: g.survey, readOnly: options.DryRun}
	var err error
	if d.run, err = e.Store.NextRun(ctx); err != nil {
		return nil, nil, err
	}
	if g.progress, err = e.loadProgress(ctx); err != nil {
		return nil, nil, err
	}
	g.sweep = g.resumes() && g.now.Sub(g.progress.SweptAt).Abs() >= sweepEvery
	g.trustEvidence = g.resumes() && !g.sweep || options.isStep
	if err := g.checkIdentity(ctx); err != nil {
		return nil, nil, err
	}
	g.start = g.startingPoint(d.run)
	if s := options.steps; s != nil {
		g.start.Orders, g.start.Providers, g.notices = s.start.Orders, s.start.Providers, s.notes
	}
	if options.isStep {
		g.progress.Watches = nil // They are left to the run that ends the backfill.
	}
	var stored [][]byte
	if g.sweep && !g.progress.SweptAt.IsZero() {
		if stored, err = e.Store.Fingerprints(ctx); err != nil {
			return nil, nil, err
		}
	}
	g.prints = newFingerprints(stored)

	loaded := make(chan error)
	go func() {
		var err error
		d.cases, err = e.Store.CurrentCases(ctx, d.run)
		loaded <- err
	}()
	g.list(ctx)
	if err := <-loaded; err != nil {
		return nil, nil, err
	}
	orphans, err := g.recall(ctx, d.cases)
	if err != nil {
		return nil, nil, err
	}
	if g.halt == nil {
		g.checkLinkRate(ctx)
	}
	g.complete(ctx)
	g.hear(ctx)
	g.dropBystanders()
	if g.halt != nil {
		g.unsettled()
	}
	if !options.isStep {
		g.checkTopics(ctx, d.cases)
	}
	if d.run == 1 {
		if err := g.setupError(ctx); err != nil {
			return nil, nil, err
		}
	}
	for _, c := range orphans {
		// A row without an id cannot be looked up, so not finding it proves nothing.
		if len(g.problems()) == 0 && c.OrderID() != "" {
			d.close(c, "The order no longer exists, and no money is held for it.")
		}
	}
	return g, d, nil
}

// setupError ends a first run before it sends or stores anything. Once payrecon has worked, the same
// fault is a revoked key or a changed schema, which Slack must hear about.
func (g *gathering) setupError(ctx context.Context) error {
	errs := append([]error{g.haltErr}, g.topics.errs...)
	for _, v := range g.views {
		errs = append(errs, v.err)
	}
	if g.Notifier != nil && !g.options.DryRun {
		errs = append(errs, g.Notifier.Check(ctx))
	}
	if setup := (*SetupError)(nil); errors.As(errors.Join(errs...), &setup) {
		return setup
	}
	return nil
}

func (e *Engine) finish(ctx context.Context, g *gathering, run int64, report *Report, post bool) (err error) {
	if report.Flow, err = e.Store.CaseFlow(ctx, g.start.Run); err != nil {
		return err
	}
	g.advance()
	g.closeRecap(run, report)
	if w := g.options.Window; report.Complete() && !w.From.After(g.progress.Backfill.Checked.To) && w.To.After(g.progress.Backfill.Checked.To) {
		g.progress.Backfill = Backfill{}
	}
	conclusion := Conclusion{Run: run, Report: report, Progress: g.progress}
	if g.halt == nil {
		conclusion.Fingerprints, conclusion.Swept = g.prints.now, g.sweep
	}
	if e.Notifier != nil && post {
		if conclusion.Messages, err = e.Notifier.Compose(report); err != nil {
			return fmt.Errorf("compose the report: %w", err)
		}
	}
	return e.Store.Finish(ctx, conclusion)
}

func runID(at time.Time, number int64, dry bool) string {
	id := at.UTC().Format("20060102-150405")
	if dry {
		return id + "-dry"
	}
	return fmt.Sprintf("%s-%d", id, number)
}

// outlast returns a context that ends shutdownGrace after ctx.
func outlast(ctx context.Context) (context.Context, func()) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}

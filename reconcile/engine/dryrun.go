package engine

import (
	"context"
	"errors"

	"payrecon/reconcile"
)

const mostDryRunRepeats = 2

var errDryRunOvertaken = errors.New("other runs keep finishing during this dry run, which may therefore miss a change; pause them, or give it a window")

// unlessOvertaken repeats a dry run if a real run finished meanwhile. A dry run takes no lease, so it may have
// read the cases from before that run, and the remembered orders from after it. What that run found would then be in neither.
func (e *Engine) unlessOvertaken(ctx context.Context, s session, p plan, report *reconcile.Report) (*reconcile.Report, error) {
	if !p.options.continues() {
		return report, nil
	}
	next, err := e.Store.NextRun(s.storing)
	if err != nil {
		return nil, err
	}
	if next == p.run.Number {
		return report, nil
	}
	options := p.options
	if options.repeats == mostDryRunRepeats {
		return nil, errDryRunOvertaken
	}
	options.repeats++
	return e.Run(ctx, options)
}

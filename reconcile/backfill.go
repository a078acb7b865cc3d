package reconcile

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// A window longer than longWindow is read in steps, each of which is stored. A month never is.
	longWindow   = 35 * day
	backfillStep = 30 * day
	// After this long, an interrupted explicit window starts afresh.
	backfillLife = 2 * day
)

// Backfill is the part of a long explicit window that an unfinished run has checked.
type Backfill struct {
	Checked Window    `json:"checked"`
	At      time.Time `json:"at"`
}

// steps is what a backfill hands to the run that ends it. That run judges everything once more, so
// its counts and totals are those of a window read in one piece, and only it sends fixes.
type steps struct {
	start    Recap
	listings map[string]*Listing // by provider
	notes    []string
}

// backfill works through all but the end of a long window, and returns the options for the rest.
// It stops at a step that cannot be read, and leaves it to the run to say why.
func (e *Engine) backfill(ctx, store context.Context, options RunOptions) (RunOptions, error) {
	live := slices.DeleteFunc(slices.Clone(e.Accounts), func(a Account) bool { return a.Provider.Abilities().FromFiles })
	explicit := !options.Window.To.IsZero()
	if options.DryRun || len(options.Providers) > 0 || len(live) == 0 || explicit && options.Window.To.Sub(options.Window.From) <= longWindow {
		return options, nil
	}
	progress, err := e.loadProgress(ctx)
	if err != nil {
		return options, err
	}
	done, whole := &steps{start: progress.recap(0), listings: map[string]*Listing{}}, options.Window
	if b := progress.Backfill; !explicit {
		whole = Window{oldestCheckpoint(&progress, live), e.Now()}
	} else if b.Checked.Contains(whole.From) && b.Checked.To.Before(whole.To) && e.Now().Sub(b.At) < backfillLife {
		options.Window.From = b.Checked.To
		done.notes = append(done.notes, fmt.Sprintf("An interrupted run had checked the time before %s. Its cases are included; its counts and totals are not.",
			b.Checked.To.UTC().Format(time.RFC3339)))
	}
	for from := later(whole.From, options.Window.From); !from.IsZero() && whole.To.Sub(from) > longWindow; from = from.Add(backfillStep) {
		step := Window{from, from.Add(backfillStep)}
		g, err := e.takeStep(ctx, store, step, explicit, &progress)
		if err != nil {
			return options, err
		}
		if len(g.problems()) > 0 {
			break
		}
		done.keep(g)
		if explicit {
			progress.Backfill = Backfill{Window{whole.From, step.To}, g.now}
		} else {
			g.advanceTo(step.To, &progress)
		}
		if err := e.Store.SaveProgress(store, progress); err != nil {
			return options, err
		}
		e.Log.Info("backfill stored", "until", step.To)
	}
	if len(done.listings)+len(done.notes) > 0 || !done.start.Orders.Equal(progress.Orders) {
		options.steps = done
	}
	return options, nil
}

func oldestCheckpoint(progress *Progress, live []Account) time.Time {
	oldest := progress.Orders
	for _, a := range live {
		if reached := progress.Providers[a.Name].Reached; a.Provider.Abilities().Lists && !reached.IsZero() {
			oldest = earlier(oldest, reached)
		}
	}
	return oldest
}

// takeStep stores the cases of one step, and adds its watches to the progress.
func (e *Engine) takeStep(ctx, store context.Context, step Window, explicit bool, progress *Progress) (*gathering, error) {
	options := RunOptions{Window: step, isStep: true}
	if !explicit {
		options.Window.From = step.From.Add(-e.Settle)
		// Where one provider alone is behind, the orders of the step were read long ago.
		options.withoutOrders = !progress.Orders.Before(step.To)
		if options.withoutOrders {
			for _, a := range e.Accounts {
				if reached := progress.Providers[a.Name].Reached; !reached.IsZero() && reached.Before(step.To) {
					options.Providers = append(options.Providers, a.Name)
				}
			}
		}
	}
	g, d, err := e.read(ctx, options)
	if err != nil || len(g.problems()) > 0 {
		return g, err
	}
	if err := d.update(store); err != nil {
		return nil, err
	}
	progress.Watches = append(progress.Watches, d.watches()...)
	return g, nil
}

func (s *steps) keep(g *gathering) {
	for i, v := range g.views {
		if !v.listed || v.FromFiles {
			continue
		}
		if s.listings[v.Name] == nil {
			s.listings[v.Name] = &Listing{Covered: g.listings[i].Covered}
		}
		all := s.listings[v.Name]
		all.Payments = append(all.Payments, g.listings[i].Payments...)
		all.Covered.To = g.listings[i].Covered.To
		all.Notes = append(all.Notes, g.listings[i].Notes...)
	}
}

// advanceTo leaves files alone: their cursor, and not a time, says what is new.
func (g *gathering) advanceTo(end time.Time, progress *Progress) {
	progress.Orders = later(progress.Orders, end)
	for i, v := range g.views {
		if checkpoint, known := progress.Providers[v.Name]; known && v.listed && !v.FromFiles {
			checkpoint.Reached = later(checkpoint.Reached, earlier(g.listings[i].Covered.To, end))
			progress.Providers[v.Name] = checkpoint
		}
	}
}

// list asks a provider only for what the steps have not listed.
func (s *steps) list(ctx context.Context, v *view, request ListRequest) (Listing, error) {
	if s == nil || s.listings[v.Name] == nil {
		return v.Provider.List(ctx, request)
	}
	before := s.listings[v.Name]
	request.Window.From = before.Covered.To
	rest, err := v.Provider.List(ctx, request)
	rest.Payments = slices.Concat(before.Payments, rest.Payments)
	rest.Covered.From = before.Covered.From
	rest.Notes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.Notes, rest.Notes))))
	return rest, err
}

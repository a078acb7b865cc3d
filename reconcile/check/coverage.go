package check

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/internal/words"
)

// Read is how the reading of one source went.
type Read struct {
	Source reconcile.Source
	// Asked is the time that was to be listed. It is empty for a source that was only asked for keys.
	Asked reconcile.Window
	// Covered and Cursor are the listing's. They are empty for a source that cannot list.
	Covered reconcile.Window
	Cursor  []byte
	Lacking []string
	// Relisted is the end of what a daily run listed once more.
	Relisted time.Time
	// Rechecked is the part of the checkpoint's Recheck that was listed.
	Rechecked reconcile.Window

	// PaysOrder is set when the provider returned a payment for one of the shop's orders, while its key was in doubt.
	PaysOrder bool
	// LacksOrders is set when a new credential shows no payment for orders that the shop has as paid, which puts it in doubt.
	LacksOrders bool
	// Err is why the source could not be read.
	Err error
	// Void is set when the reading counts for nothing, because of a problem that another source has.
	Void bool
}

func (r *Read) Failed() bool { return r.Err != nil || r.Void }

// Advancing is what Advance must know of the run.
type Advancing struct {
	Scope  *Scope
	Settle time.Duration
	// Now is the present by the providers' clocks. Nothing moves past it.
	Now time.Time
	// SweptAt is the time of the daily run before this one.
	SweptAt time.Time
}

// Advance returns the coverage after a run. It is the only place where a checkpoint moves.
func Advance(before reconcile.Coverage, reads []Read, run Advancing) reconcile.Coverage {
	after := make(reconcile.Coverage, len(before))
	maps.Copy(after, before)
	for _, read := range reads {
		after[read.Source] = run.checkpoint(before[read.Source], read)
	}
	return after
}

func (run Advancing) checkpoint(c reconcile.Checkpoint, read Read) reconcile.Checkpoint {
	now := run.Now.Truncate(time.Second)
	if run.Scope.Continues() && c.Reached.IsZero() {
		// So that a first run which fails, or leaves the source out, leaves no gap.
		c.Reached = times.Earlier(Start(c), run.Scope.FirstCheckpoint(run.Settle))
	}
	if read.PaysOrder && !read.Failed() {
		c.KeyInDoubt = time.Time{}
	}
	if read.LacksOrders && c.KeyInDoubt.IsZero() {
		c.KeyInDoubt = now
	}
	if read.Asked.Empty() {
		return c
	}
	c = run.noteAsked(c, reconcile.Window{From: read.Asked.From, To: times.Earlier(read.Asked.To, now)}, read.Failed())
	switch {
	case read.Failed():
		c.MissedDaily = c.MissedDaily || run.Scope.Daily
	case run.Scope.Continues():
		c = run.resume(c, read, now)
	case run.Scope.CatchingUp && !c.Reached.IsZero():
		c.Reached = times.Later(c.Reached, slices.MinFunc([]time.Time{read.Covered.To, read.Asked.To}, time.Time.Compare))
	}
	return c
}

// noteAsked keeps account of the time since the first run that no run has read.
func (run Advancing) noteAsked(c reconcile.Checkpoint, asked reconcile.Window, failed bool) reconcile.Checkpoint {
	// Of a source that no run has asked before, nothing before the present is owed.
	through := times.Earlier(cmp.Or(c.Through, c.Reached), run.Now.Truncate(time.Second))
	c.Unread = addSpan(c.Unread, reconcile.Window{From: through, To: asked.To})
	if failed && run.Scope.Continues() && len(c.Unread) == 0 {
		// A run in the same second as the last has nothing new to read, and its failure still counts.
		c.Unread = []reconcile.Window{{From: through.Add(-time.Second), To: through}}
	}
	if !failed {
		c.Unread = reconcile.Without(c.Unread, asked)
	}
	c.Through = times.Later(through, asked.To)
	c.Failed = len(c.Unread) > 0 && (c.Failed || failed && asked.To.After(c.Unread[0].From))
	return c
}

// resume moves a checkpoint to where a continuing listing reaches, but never back or past the present.
func (run Advancing) resume(c reconcile.Checkpoint, read Read, now time.Time) reconcile.Checkpoint {
	if c.Confirmed.IsZero() {
		c.Confirmed = read.Asked.From
	} else if run.Scope.Daily && !read.Relisted.IsZero() && !run.SweptAt.IsZero() {
		// What was first listed since the last daily run waits for the next, since one bad night can spoil several runs.
		c.Confirmed = times.Later(c.Confirmed, slices.MinFunc([]time.Time{read.Relisted, run.SweptAt, c.Reached}, time.Time.Compare))
	}
	if !read.Rechecked.Empty() {
		c.Recheck.To = read.Rechecked.From
	}
	if c.Recheck.Empty() {
		c.Recheck = reconcile.Window{}
	}
	if !read.Covered.Empty() {
		c.Since = times.Earlier(c.Since, read.Covered.From)
	}
	c.Reached = times.Earlier(times.Later(c.Reached, read.Covered.To), now)
	c.Confirmed = times.Earlier(c.Confirmed, c.Reached)
	c.Cursor = read.Cursor
	c.Lacking = read.Lacking
	c.Unread = nil
	c.Failed = false
	c.MissedDaily = false
	return c
}

// addSpan appends to spans that all end before the new one does.
func addSpan(spans []reconcile.Window, w reconcile.Window) []reconcile.Window {
	if w.Empty() {
		return spans
	}
	spans = slices.Clone(spans)
	if last := len(spans) - 1; last >= 0 && !spans[last].To.Before(w.From) {
		spans[last].To = times.Later(spans[last].To, w.To)
		return spans
	}
	return append(spans, w)
}

// Missing names what the coverage lacks of the sources, failures first and each provider once.
// What the shop's side lacks, every provider lacks too, so that is then all it names.
func Missing(coverage reconcile.Coverage, sources []reconcile.Source, now time.Time) (missing []Gap) {
	for _, failure := range [...]bool{true, false} {
		for _, source := range sources {
			gap := gapOf(source, coverage[source], now)
			named := slices.ContainsFunc(missing, func(other Gap) bool {
				return other.Source.Provider == source.Provider || other.Source.Provider == "" && other.Source.Topic == reconcile.OrderTopic
			})
			if gap.Lack != "" && gap.Failure == failure && !named {
				missing = append(missing, gap)
			}
		}
	}
	return missing
}

func gapOf(source reconcile.Source, c reconcile.Checkpoint, now time.Time) Gap {
	switch through := cmp.Or(c.Through, c.Reached); {
	case len(c.Lacking) > 0:
		return Gap{source, c.Lacking[0], true}
	case len(c.Unread) > 0:
		span := words.Date(c.Unread[0].From) + " to " + words.Date(c.Unread[len(c.Unread)-1].To)
		return Gap{source, "no run has read all the time from " + span + "; `payrecon run` reads it", c.Failed}
	case !c.Reached.IsZero() && now.Sub(through) > reconcile.LongestPause:
		return Gap{source, "no run has read the time since " + words.Date(through) + "; `payrecon run` reads it", false}
	case !c.KeyInDoubt.IsZero():
		return Gap{source, "its credential is new since " + words.Date(c.KeyInDoubt) + ", and no payment shows yet that it opens the shop's account; " +
			"if it does, run once with: payrecon run --new-account " + source.Provider, false}
	case !c.Recheck.Empty():
		span := words.Date(c.Recheck.From) + " to " + words.Date(c.Recheck.To)
		return Gap{source, "the payments from " + span + " are yet to be checked again, after an upgrade or a change of its settings; " +
			"each `payrecon run` does 10 days of them", false}
	}
	return Gap{}
}

// Gap is something that a source has, and no run has read.
type Gap struct {
	Source reconcile.Source
	Lack   string
	// Failure is set when a run has tried, and makes every run incomplete. Any other gap only forbids "All clear".
	Failure bool
}

// Cover is how much of a close's month some spans of a source cover. They are in order.
func Cover(source reconcile.Source, month reconcile.Window, spans ...reconcile.Window) reconcile.Covered {
	c := reconcile.Covered{Provider: source.Provider, Topic: source.Topic, Listed: true}
	for _, span := range spans {
		span = reconcile.Window{From: times.Later(span.From, month.From), To: times.Earlier(span.To, month.To)}
		switch {
		case span.Empty():
		case c.Window.Empty():
			c.Window = span
		default:
			c.Gaps = c.Gaps || span.From.After(c.Window.To)
			c.Window.To = span.To
		}
	}
	return c
}

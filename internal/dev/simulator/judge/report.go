package judge

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/shopspring/decimal"
)

// Run is what could be seen of one process from outside.
type Run struct {
	// Output is its JSON report, if it printed one, and Failure is what it printed to standard error.
	Output  []byte
	Failure error
	// Disturbed is set if anything was done to it, and ReachedSlack if it tried to post.
	Disturbed, ReachedSlack bool
	// Misinformed is set if a source gave it wrong answers. It may then fail, as a disturbed one may.
	Misinformed bool
	// LackedStatement is set if, all the while, a bank's statement was missing, cut or overdue in a way that the files show.
	LackedStatement bool
	// ClockLead is how far its machine's clock was ahead.
	ClockLead time.Duration
	Verdicts  Verdicts
	// Unread names a source, "orders", a provider or Payouts, that it was kept from reading.
	Unread string
	// Partial is set for a run with an explicit window, which need not see everything.
	Partial bool
	Started time.Time
	// Slot is the time that a schedule ran it for, if any. Such a run may keep a failure from Slack,
	// as it is tried again; and with OnlyChanges, all that is not news.
	Slot        time.Time
	OnlyChanges bool
}

func (run Run) mayFail() bool { return run.Disturbed || run.Misinformed }

// Payouts is unread when a source failed only after all orders and payments were read.
const Payouts = "payouts"

type report struct {
	RunID       string    `json:"run_id"`
	StartedAt   time.Time `json:"started_at"`
	DryRun      bool      `json:"dry_run"`
	Complete    bool
	onlyChanges bool
	Problems    []struct{ Source, Error string }
	Totals      []total
	Window      struct{ From, To time.Time }

	Findings, Cleared []finding
}

// reads reports whether the run's window has the time.
func (r *report) reads(at time.Time) bool { return r.Window.From.Before(at) && !r.Window.To.Before(at) }

type total struct {
	Currency    string
	ProviderNet decimal.Decimal `json:"provider_net"`
	OrdersNet   decimal.Decimal `json:"orders_net"`
	Explained   map[string]decimal.Decimal
	Unexplained decimal.Decimal
}

type finding struct {
	Case, Kind, Action, Outcome, Currency string
	New                                   bool
	Difference                            decimal.Decimal
	OrderIDs                              []string `json:"order_ids"`
	PaymentIDs                            []string `json:"payment_ids"`
}

// Ended judges a run that has just ended, however it did. It reports whether a fix is still waiting to be sent.
func (j *Judge) Ended(run Run) (fixesWait bool) {
	if run.Disturbed && run.ReachedSlack {
		j.mayRepeat++
	}
	before := j.progress
	closed := j.inspectStore()
	if !run.Slot.IsZero() {
		j.scheduled = append(j.scheduled, period{run.Started, time.Now()}, period{run.Started.Add(run.ClockLead), time.Now().Add(run.ClockLead)})
	}
	r := &report{onlyChanges: run.OnlyChanges}
	if run.Output == nil || !j.readable("the report", json.Unmarshal(run.Output, r)) {
		if run.Failure != nil && !run.mayFail() {
			j.breach(NothingForgotten, "a run that nothing disturbed failed: %v", run.Failure)
		}
		j.checkVerdicts(run, nil)
		return true
	}
	if run.ClockLead != 0 {
		r.StartedAt = run.Started
	}
	if !r.DryRun && !run.Partial {
		j.continuing = append(j.continuing, r.StartedAt)
	}
	j.checkVerdicts(run, r)
	j.checkCompleteness(run, r, before, closed)
	j.checkSums(r)
	if r.Complete && !run.Partial {
		j.checkFindings(r)
	}
	if !r.DryRun {
		j.reports[r.RunID] = r
		j.checkAgainstStore(run, r)
	}
	if slot := run.Slot.UnixNano(); !run.Slot.IsZero() && r.Complete {
		if j.slotsDone[slot] {
			j.breach(NoNoise, "run %s did the slot of %s a second time", r.RunID, stamp(run.Slot))
		}
		j.slotsDone[slot] = true
	}
	return slices.ContainsFunc(r.Findings, func(f finding) bool { return f.Action == "auto_fix" && f.Outcome != "fixed" })
}

func (j *Judge) checkCompleteness(run Run, r *report, before progress, closed []storedCase) {
	isLatest := j.progress.id == r.RunID
	switch {
	case run.Partial && r.Complete && isLatest && j.lastUnread != 0 && j.progress.run == j.lastUnread+1 && !r.reads(j.lastUnreadAt):
		j.breach(NoFalseAllClear, "run %s calls itself complete, although the run before it left time unread and its window is explicit", r.RunID)
	case run.LackedStatement && r.Complete && !run.Partial:
		j.breach(NoFalseAllClear, "run %s calls itself complete although a statement was lacking", r.RunID)
	case run.mayFail():
	case r.Complete && run.Failure != nil:
		j.breach(NothingForgotten, "a run that nothing disturbed failed: %v", run.Failure)
	case !r.Complete && (!run.Partial || !j.followsIncompleteRun(r)):
		j.breach(NoNoise, "run %s is incomplete although nothing disturbed it: %v", r.RunID, r.Problems)
	}
	if run.Unread == "" {
		return
	}
	if isLatest && !run.Partial {
		j.lastUnread = j.progress.run
		j.lastUnreadAt = r.StartedAt
	}
	if r.Complete {
		j.breach(NoFalseAllClear, "run %s calls itself complete although it could not read %s", r.RunID, run.Unread)
	}
	// Only when no other run came between is a change in the store known to be this one's.
	if !isLatest || j.progress.run != before.run+1 || before.run == 0 {
		return
	}
	if was, is := before.checkpoint(run.Unread), j.progress.checkpoint(run.Unread); !is.Equal(was) && !was.IsZero() {
		j.breach(NoFalseAllClear, "run %s could not read %s, yet moved its checkpoint from %s to %s", r.RunID, run.Unread, stamp(was), stamp(is))
	}
	for _, c := range closed {
		if !c.closedAt.Before(r.StartedAt.Add(time.Second)) || c.closedAt.Before(r.StartedAt) || !c.restsOn(run.Unread) {
			continue
		}
		j.breach(NoFalseAllClear, "run %s could not read %s, yet closed case %d (%s) of %v", r.RunID, run.Unread, c.number, c.kind, c.sale)
	}
}

// checkFindings requires of a complete run exactly the findings that are due.
func (j *Judge) checkFindings(r *report) {
	open := map[*History][]finding{}
	for _, f := range r.Findings {
		if h := j.about(f.OrderIDs, f.PaymentIDs); f.Outcome != "fixed" {
			open[h] = append(open[h], f)
		}
	}
	for _, h := range j.histories {
		truth, due := j.due(h, r.StartedAt)
		if truth.Accepted {
			truth.Kind = ""
		}
		switch listed := open[h]; {
		case !due || truth.Kind == "" && len(listed) == 0:
		case len(listed) == 0:
			j.breach(NoFalseAllClear, "run %s is complete and misses a fault: %v", r.RunID, h)
		case len(listed) > 1 || !truth.is(listed[0].Kind) && !keepsItsKind(listed[0], truth):
			j.breach(NoNoise, "run %s lists %+v for %v", r.RunID, listed, h)
		case listed[0].Currency != truth.Booked.Currency || !listed[0].Difference.Equal(truth.difference()):
			j.breach(EveryCent, "run %s states a difference of %s %s for %v", r.RunID, listed[0].Currency, listed[0].Difference, h)
		}
	}
}

// keepsItsKind is true of a case that was still open when the shop lost its order.
func keepsItsKind(f finding, truth Truth) bool {
	return truth.Kind == "missing_order" && f.Kind == "missed_completion" && f.Action == "review"
}

// checkSums redoes the report's arithmetic, and ties what it explains by a kind to its findings of that kind.
func (j *Judge) checkSums(r *report) {
	type line struct{ currency, kind string }
	listed, moving := map[line]decimal.Decimal{}, map[string]bool{}
	for _, f := range r.Findings {
		h := j.about(f.OrderIDs, f.PaymentIDs)
		if h == nil {
			j.breach(NoNoise, "run %s lists %+v, which names nothing that the shop sold", r.RunID, f)
			continue
		}
		truth, due := j.due(h, r.StartedAt)
		// A case whose group has just changed stays listed, while its money counts as in flight.
		moving[f.Kind] = moving[f.Kind] || !due || f.Outcome == "fixed"
		listed[line{f.Currency, f.Kind}] = listed[line{f.Currency, f.Kind}].Add(f.Difference)
		if truth.Held.Currency != f.Currency {
			listed[line{truth.Held.Currency, f.Kind}] = listed[line{truth.Held.Currency, f.Kind}].Add(truth.Held.Amount)
		}
	}
	// The totals are as the run read them, and a case may have cleared since, when it was read again for its fix.
	for _, f := range r.Cleared {
		if f.Action == "auto_fix" {
			moving[f.Kind] = true
		}
	}
	for _, t := range r.Totals {
		rest := t.ProviderNet.Sub(t.OrdersNet)
		for cause, amount := range t.Explained {
			rest = rest.Sub(amount)
			if moves, isKind := moving[cause]; r.Complete && isKind && !moves && !amount.Equal(listed[line{t.Currency, cause}]) {
				j.breach(EveryCent, "run %s explains %s %s by %s, but lists %s", r.RunID, t.Currency, amount, cause, listed[line{t.Currency, cause}])
			}
		}
		if !rest.IsZero() || !t.Unexplained.IsZero() {
			j.breach(EveryCent, "run %s leaves %s %s unexplained, and admits %s", r.RunID, t.Currency, rest, t.Unexplained)
		}
	}
}

// Audit compares a report on the whole period with all the money that ever moved.
func (j *Judge) Audit(output []byte) {
	var r report
	if !j.readable("the audit's report", json.Unmarshal(output, &r)) {
		return
	}
	j.checkFindings(&r)
	held, booked := map[string]decimal.Decimal{}, map[string]decimal.Decimal{}
	for _, h := range j.histories {
		truth := h.current()
		if truth.OutsideTotals {
			continue
		}
		held[truth.Held.Currency] = held[truth.Held.Currency].Add(truth.Held.Amount)
		booked[truth.Booked.Currency] = booked[truth.Booked.Currency].Add(truth.Booked.Amount)
	}
	for _, t := range r.Totals {
		held[t.Currency] = held[t.Currency].Sub(t.ProviderNet)
		booked[t.Currency] = booked[t.Currency].Sub(t.OrdersNet)
	}
	for side, rests := range map[string]map[string]decimal.Decimal{"provider_net": held, "orders_net": booked} {
		for currency, rest := range rests {
			if !rest.IsZero() {
				j.breach(EveryCent, "over the whole period, %s is short of the truth by %s %s", side, currency, rest)
			}
		}
	}
}

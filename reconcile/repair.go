package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	// This many fixes go first. If the shop applies none of them, the rest would only add to its trouble.
	trialFixes = 3
	// A wave is re-read and then sent at once. It is small, so that each re-read is fresh.
	waveSize = 10
	// A re-read that began longer ago than this allows no fix: the process was frozen, or a source is crawling.
	rereadLife = 2 * time.Minute
	// A fix that is cleared at the last moment still has this long to be sent and answered.
	sendTime = time.Minute
)

// fix is one case on its way through the repair.
type fix struct {
	*Case
	group    *group   // as the run read it
	renewal  *renewal // or, if it is about a subscription
	payment  Payment
	delivery Delivery
	err      error
}

// repair sends the fixes that are due, verifies them, and returns the incidents.
// Reads stop with ctx; store outlasts it, so that what was sent is recorded.
func (d *docket) repair(ctx, store context.Context) (incidents []string, err error) {
	// A handler may apply orders and not renewals, so each has its own trial.
	type route struct {
		provider string
		kind     Kind
	}
	due := map[route][]*assessment{}
	for _, a := range d.fixable {
		if nextStep, outcome := d.postponed(a); nextStep != "" {
			d.setOutcome(a.found, outcome, nextStep)
		} else {
			by := route{a.found.Provider, a.kind}
			due[by] = append(due[by], a)
		}
	}
	r := repairer{docket: d, ctx: ctx, store: store, budget: d.MaxFixes}
	for _, v := range d.views {
		for _, r.kind = range [...]Kind{MissedCompletion, RenewalNotApplied} {
			queue := due[route{v.Name, r.kind}]
			slices.SortStableFunc(queue, func(a, b *assessment) int { return a.found.Attempts - b.found.Attempts })
			incident, err := r.repairAll(v, queue)
			if err != nil {
				return nil, err
			}
			if incident != "" {
				incidents = append(incidents, v.Name+": "+incident)
			}
		}
	}
	return incidents, d.save(store)
}

func (d *docket) setOutcome(c *Case, outcome Outcome, nextStep string) {
	c.advise(d.now, c.Decision, outcome, nextStep)
}

func (d *docket) sendToReview(c *Case, outcome Outcome, nextStep string) {
	c.advise(d.now, Decision{c.Rule, Review, c.Severity, c.Teams}, outcome, nextStep)
}

type repairer struct {
	*docket
	ctx, store context.Context
	budget     int
	kind       Kind // of the fixes at hand
}

func (r *repairer) repairAll(v *view, queue []*assessment) (incident string, err error) {
	var tried []*fix
	sendUpTo := func(limit int) error {
		for len(queue) > 0 && len(tried) < limit && r.budget > 0 && r.ctx.Err() == nil {
			size := min(len(queue), limit-len(tried), r.budget, waveSize)
			sent, err := r.sendWave(v, queue[:size])
			if err != nil {
				return err
			}
			queue = queue[size:]
			tried = append(tried, sent...)
			r.budget = r.budget - len(sent)
		}
		return nil
	}
	withhold := func(nextStep string) {
		for _, a := range queue {
			r.setOutcome(a.found, cmp.Or(a.found.LastOutcome, Withheld), nextStep)
		}
	}

	if err := sendUpTo(trialFixes); err != nil {
		return "", err
	}
	if len(queue) > 0 && len(tried) == trialFixes && !r.readOnly && !r.hasFixed(v) {
		r.verify(tried, func() bool { return r.hasFixed(v) })
		if !r.hasFixed(v) {
			withhold("Withheld, because the first fixes of the run had no effect. Mend " + v.receiver() + "; the next run tries again.")
			return fmt.Sprintf("%d fixes were tried and none took effect, so %d more were withheld. Check %s.",
				len(tried), len(queue), v.receiver()), nil
		}
	}
	if err := sendUpTo(len(tried) + len(queue)); err != nil {
		return "", err
	}
	if r.budget > 0 {
		withhold("The run was stopped first. The next run sends the fix.")
	} else if withhold("The run reached fixes.max_per_run. The next run goes on."); len(queue) > 0 {
		incident = fmt.Sprintf("%d fixes were withheld, because the run reached fixes.max_per_run (%d).", len(queue), r.MaxFixes)
	}
	if !r.readOnly {
		r.verify(tried, func() bool { return false })
	}
	return incident, nil
}

// hasFixed reports whether a send of this run, or of an earlier one, has just been seen to work.
func (r *repairer) hasFixed(v *view) bool {
	return slices.ContainsFunc(r.cases, func(c *Case) bool {
		return c.Provider == v.Name && c.Kind == r.kind && (c.Outcome == Fixed || c.FollowUp != "" && c.Digest == 0 && c.dirty)
	})
}

// sendWave returns the fixes that were sent or tried.
func (r *repairer) sendWave(v *view, wave []*assessment) ([]*fix, error) {
	fixes := make([]*fix, len(wave))
	for i, a := range wave {
		f := &fix{Case: a.found, group: &group{}}
		f.renewal, _ = a.subject.(*renewal)
		if f.renewal != nil {
			f.payment.ID = first(f.PaymentIDs)
		} else {
			r.load(a.root, f.group)
			f.group.sort()
			f.payment = *story{telling: f.group.telling()}.leading()
		}
		fixes[i] = f
		if r.readOnly {
			r.setOutcome(f.Case, Planned, "A real run would send the fix.")
		}
	}
	if r.readOnly {
		return fixes, nil
	}

	each(fixes, func(f *fix) {
		if f.renewal != nil {
			f.delivery, f.err = v.Fixer.(RenewalFixer).PrepareRenewal(r.ctx,
				RenewalFix{f.Finding.Case, *f.renewal.access, f.renewal.sub.Currency, f.renewal.unapplied()[0]})
			return
		}
		if confirmer, ok := v.Provider.(Confirmer); ok {
			if f.err = confirmer.Confirm(r.ctx, &f.payment); f.err != nil {
				return
			}
		}
		unpaid := slices.DeleteFunc(slices.Clone(f.group.orders), func(o Order) bool { return o.Status.Paid() })
		f.delivery, f.err = v.Fixer.Prepare(r.ctx, Fix{Case: f.Finding.Case, Orders: unpaid, Payment: f.payment})
	})
	fixes = slices.DeleteFunc(fixes, func(f *fix) bool {
		if f.err != nil {
			r.fail(f)
		}
		return f.err != nil
	})

	// The deadline also stops a process that freezes after it has stored an attempt, and wakes when another has taken over.
	readAt := r.Now()
	sending, cancel := context.WithTimeout(r.ctx, rereadLife+sendTime)
	defer cancel()
	fresh := r.reread(fixes)
	var cleared []*fix
	for i, f := range fixes {
		if !r.stillSafe(f, &fresh[i]) {
			continue
		}
		if r.Now().Sub(readAt) > rereadLife {
			r.setOutcome(f.Case, Withheld, "Reading the order again took too long to act on. The next run sends the fix.")
			continue
		}
		// The attempt is stored first: after a crash it may have gone out, and must not go out twice.
		before := f.Repair
		f.Repair = Repair{Attempts: f.Attempts + 1, LastAttempt: r.Now(), LastOutcome: Sent, FollowUp: f.delivery.FollowUp}
		f.record(f.LastAttempt, EventAttempted, fmt.Sprintf("Attempt %d.", f.Attempts))
		saved, err := r.Store.SaveAttempt(r.store, f.Case)
		if err != nil {
			return nil, err
		}
		f.Unsaved = nil
		if saved {
			cleared = append(cleared, f)
		} else {
			f.Repair = before
			r.setOutcome(f.Case, Withheld, "Nothing: a person has just accepted or snoozed the case.")
		}
	}

	each(cleared, func(f *fix) {
		r.expect(sending, f.Provider, f.delivery.Resends)
		f.err = f.delivery.Send(sending, fmt.Sprintf("payrecon-%s-%d-%x", f.Finding.Case, f.Attempts, uint64(PaymentAnchor(f.payment.ID))))
	})
	for _, f := range cleared {
		if f.err != nil {
			f.LastOutcome, f.Failure = NotSent, r.Redact(f.err.Error())
			r.fail(f)
			continue
		}
		f.record(r.Now(), EventSent, r.Redact(f.delivery.What))
		r.setOutcome(f.Case, Sent, retryAdvice(f.Case))
		if f.Attempts >= maxAttempts {
			r.sendToReview(f.Case, Sent, v.exhaustedAdvice(f.Case))
		}
	}
	return cleared, nil
}

func each(fixes []*fix, do func(*fix)) {
	var workers sync.WaitGroup
	for _, f := range fixes {
		workers.Go(func() { do(f) })
	}
	workers.Wait()
}

func (r *repairer) fail(f *fix) {
	reason := r.Redact(f.err.Error())
	if reason != f.Refusal {
		f.record(r.Now(), EventFailed, reason)
	}
	if refused := (*RefusedError)(nil); errors.As(f.err, &refused) {
		f.Refusal, f.FollowUp = reason, ""
		r.sendToReview(f.Case, NotSent, refusalAdvice(f.Case))
	} else if f.Attempts >= maxAttempts {
		r.sendToReview(f.Case, NotSent, r.view(f.Provider).exhaustedAdvice(f.Case))
	} else {
		r.setOutcome(f.Case, NotSent, "The fix failed: "+reason+". A later run tries again.")
	}
}

// stillSafe judges a fix by the re-read, and settles the case if nothing is to be sent.
func (r *repairer) stillSafe(f *fix, fresh *assessment) bool {
	switch {
	case fresh.blind:
		r.setOutcome(f.Case, Withheld, "The order could not be read again on both sides. The next run sends the fix.")
	case fresh.standing == Matched:
		r.agree(f.Case, fresh)
	case fresh.standing != Mismatched || !fresh.kind.Fixable() || fresh.hazard != "" || fresh.found.Stake != f.Stake ||
		!slices.Contains(fresh.found.PaymentIDs, f.payment.ID):
		r.setOutcome(f.Case, Withheld, "The order or its payment changed during the run. The next run judges it again.")
	default:
		return true
	}
	return false
}

// verify watches the orders until they agree, enough do, or VerifyWithin has passed.
// A send that seemed to fail is watched too, unless it was refused: it may have arrived.
func (r *repairer) verify(fixes []*fix, enough func() bool) {
	deadline := time.Now().Add(r.VerifyWithin)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		fixes = slices.DeleteFunc(slices.Clone(fixes), func(f *fix) bool { return f.State == CaseClosed || f.Digest == 0 || f.Refusal != "" })
		if len(fixes) == 0 || enough() {
			return
		}
		turned := r.turnedPaid(fixes)
		progressed := false
		for i, fresh := range r.reread(turned) {
			if fresh.standing == Matched && !fresh.blind {
				r.agree(turned[i].Case, &fresh)
				progressed = true
			}
		}
		left := time.Until(deadline)
		if left <= 0 {
			return
		}
		if !progressed {
			select {
			case <-time.After(min(pause, left)):
			case <-r.ctx.Done():
				return
			}
		}
	}
}

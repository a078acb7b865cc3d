package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/cases"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/parallel"
)

const (
	// A re-read that began longer ago than this allows no fix: the process was frozen, or a source is crawling.
	rereadLife = 2 * time.Minute
	// A fix that is cleared at the last moment still has this long to be sent and answered.
	sendTime = time.Minute
)

// fix is one case on its way through the repair.
type fix struct {
	mismatch cases.Mismatch
	delivery reconcile.Delivery
	// attempted is set once the attempt is stored, which uses up an approval.
	attempted bool
	err       error
}

func (f *fix) completion() *check.Completion { return f.mismatch.Assessment.Completion }

// worked reports whether the shop was seen to apply it.
func (f *fix) worked() bool {
	return f.mismatch.Case.Outcome == reconcile.Fixed || f.mismatch.Case.AwaitsFollowUp
}

// sendWave returns the fixes that were sent or tried, and the problems of reading their records again.
func (r *Repairer) sendWave(ctx context.Context, route route, wave []cases.Mismatch) ([]*fix, []reconcile.Problem, error) {
	fixes := make([]*fix, len(wave))
	for i, m := range wave {
		fixes[i] = &fix{mismatch: m}
	}
	if r.DryRun {
		for _, m := range wave {
			r.Run.SetOutcome(m.Case, reconcile.Planned, "A real run would send the fix.")
		}
		return fixes, nil, nil
	}

	parallel.Each(fixes, func(_ int, f *fix) { f.delivery, f.err = prepare(ctx, route.account, f) })
	fixes = slices.DeleteFunc(fixes, func(f *fix) bool {
		if f.err != nil {
			r.fail(route, f)
		}
		return f.err != nil
	})

	// The deadline also stops a process that freezes after it has stored an attempt, and wakes when another has taken over.
	readAt := r.Now()
	sending, cancel := context.WithTimeout(ctx, rereadLife+sendTime)
	defer cancel()
	fresh, problems := r.reread(ctx, route, fixes)
	var cleared []*fix
	for i, f := range fixes {
		if !r.stillSafe(f, &fresh[i], readAt) {
			continue
		}
		stored, err := r.storeAttempt(f)
		if err != nil {
			return nil, nil, err
		}
		if stored {
			cleared = append(cleared, f)
		}
	}

	parallel.Each(cleared, func(_ int, f *fix) { f.err = r.send(sending, route.account, f) })
	for _, f := range cleared {
		r.recordSend(route, f)
	}
	return cleared, problems, nil
}

// prepare finds or builds what would be sent.
func prepare(ctx context.Context, account *reconcile.Account, f *fix) (reconcile.Delivery, error) {
	if renewal := f.completion().Renewal; renewal != nil {
		request := *renewal
		request.Case = f.mismatch.Case.Case
		return account.Fixer.(reconcile.RenewalFixer).PrepareRenewal(ctx, request)
	}
	request := *f.completion().Order
	c := f.mismatch.Case
	request.Case = c.Case
	request.LastEvent = c.LastEvent
	request.LastSent = c.LastOutcome == reconcile.Sent
	if confirmer, ok := account.Provider.(reconcile.Confirmer); ok {
		if err := confirmer.Confirm(ctx, &request.Payment); err != nil {
			return reconcile.Delivery{}, err
		}
	}
	return account.Fixer.Prepare(ctx, request)
}

// stillSafe judges a fix by the re-read, and settles the case if nothing is to be sent.
func (r *Repairer) stillSafe(f *fix, fresh *check.Assessment, readAt time.Time) bool {
	c := f.mismatch.Case
	same := fresh.Standing == reconcile.Mismatched && fresh.Completion != nil && fresh.Hazard == "" && (fresh.Proved || !f.mismatch.Assessment.Proved) &&
		fresh.Found.Stake == c.Stake && slices.Contains(fresh.Found.PaymentIDs, f.completion().PaymentID())
	switch {
	case fresh.Blind || fresh.Standing == reconcile.Unchecked:
		r.Run.SetOutcome(c, reconcile.Withheld, "The order could not be read again on both sides. The next run sends the fix.")
	case fresh.Standing == reconcile.Matched:
		r.Run.Agree(c, fresh.Applied)
	case !same:
		r.Run.SetOutcome(c, reconcile.Withheld, "The order or its payment changed during the run. The next run judges it again.")
	case r.Now().Sub(readAt) > rereadLife:
		r.Run.SetOutcome(c, reconcile.Withheld, "Reading the order again took too long to act on. The next run sends the fix.")
	default:
		return true
	}
	return false
}

// storeAttempt comes before sending: after a crash the fix may have gone out, and must not go out twice.
func (r *Repairer) storeAttempt(f *fix) (stored bool, err error) {
	c := f.mismatch.Case
	undo := cases.BeginAttempt(c, r.Now(), &f.delivery)
	if stored, err = r.SaveAttempt(c); err != nil {
		return false, err
	}
	cases.MarkSaved(c)
	f.attempted = stored
	if !stored {
		undo()
		r.Run.SetOutcome(c, reconcile.Withheld, "Nothing: a person has just accepted or snoozed the case.")
	}
	return stored, nil
}

func (r *Repairer) send(ctx context.Context, account *reconcile.Account, f *fix) error {
	// A resend must not be taken for a duplicate. It may also go straight to the shop, so an error here is only logged.
	if account.Inbox != nil && f.delivery.Resends != "" {
		if err := account.Inbox.ExpectRepeat(ctx, f.delivery.Resends); err != nil {
			r.Log.Warn("the inbox may take a resend for a duplicate", "provider", account.Name, "error", err)
		}
	}
	c := f.mismatch.Case
	key := fmt.Sprintf("payrecon-%s-%d-%x", c.Case, c.Attempts, uint64(reconcile.PaymentAnchor(f.completion().PaymentID())))
	return f.delivery.Send(ctx, key)
}

func (r *Repairer) recordSend(route route, f *fix) {
	c := f.mismatch.Case
	if f.err != nil {
		cases.SendFailed(c, r.Redact(f.err.Error()))
		r.fail(route, f)
		return
	}
	cases.Record(c, r.Now(), reconcile.EventSent, r.Redact(f.delivery.What))
	switch {
	case c.IsLonePayment():
		r.Run.SendToReview(c, reconcile.Sent, noOrderYetAdvice(f.mismatch))
	case c.Attempts >= maxAttempts:
		r.Run.SendToReview(c, reconcile.Sent, exhaustedAdvice(c, route.account))
	case needsApproval(f.mismatch, route.account):
		r.Run.SendToReview(c, reconcile.Sent, "The fix was sent, and the "+string(c.Topic())+" has not changed yet. "+approveAgainAdvice(c))
	default:
		r.Run.SetOutcome(c, reconcile.Sent, retryAdvice(c))
	}
}

func (r *Repairer) fail(route route, f *fix) {
	c, reason := f.mismatch.Case, r.Redact(f.err.Error())
	_, refused := errors.AsType[*reconcile.RefusedError](f.err)
	cases.RecordFailure(c, r.Now(), reason, refused)
	switch {
	case refused:
		r.Run.SendToReview(c, reconcile.NotSent, refusalAdvice(f.mismatch))
	case c.IsLonePayment() && c.Failure != "":
		r.Run.SendToReview(c, reconcile.NotSent, "The fix failed: "+reason+". Approve the case again to have it tried once more.")
	case c.Attempts >= maxAttempts:
		r.Run.SendToReview(c, reconcile.NotSent, exhaustedAdvice(c, route.account))
	case needsApproval(f.mismatch, route.account) && (f.attempted || !c.Approved):
		r.Run.SendToReview(c, reconcile.NotSent, "The fix failed: "+reason+". "+approveAgainAdvice(c))
	default:
		r.Run.SetOutcome(c, reconcile.NotSent, "The fix failed: "+reason+". A later run tries again.")
	}
}

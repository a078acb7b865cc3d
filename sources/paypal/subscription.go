package paypal

import (
	"cmp"
	"slices"
	"time"

	"payrecon/reconcile"
)

type billingAttempt struct {
	Amount money   `json:"amount"`
	Time   instant `json:"time"`
}

type subscription struct {
	object
	Status        string  `json:"status"`
	StatusChanged instant `json:"status_update_time"`
	Created       instant `json:"create_time"`
	Start         instant `json:"start_time"`
	PlanID        string  `json:"plan_id"`
	Quantity      string  `json:"quantity"`
	Overridden    bool    `json:"plan_overridden"`
	Plan          plan    `json:"plan"`
	Subscriber    struct {
		ID string `json:"payer_id"`
	} `json:"subscriber"`
	Billing struct {
		Next     instant        `json:"next_billing_time"`
		Paid     billingAttempt `json:"last_payment"`
		Failed   billingAttempt `json:"last_failed_payment"`
		Failures int            `json:"failed_payments_count"`
	} `json:"billing_info"`

	charges []*draft
	stated  map[string]reconcile.Window // the periods that earlier runs saw, by payment
}

// hasLastPayment reports whether the charges include the last one that PayPal names, which it does only by its time.
func (s *subscription) hasLastPayment() bool {
	at := s.Billing.Paid.Time.at
	return at.IsZero() || slices.ContainsFunc(s.charges, func(d *draft) bool {
		return d.CreatedAt.Sub(at).Abs() < time.Hour || d.ChangedAt.Sub(at).Abs() < time.Hour
	})
}

func (s *subscription) asCommon(now time.Time) reconcile.Subscription {
	out := reconcile.Subscription{ID: s.ID, CustomerID: s.Subscriber.ID, RawStatus: s.Status}
	last := now
	switch s.Status {
	case "APPROVAL_PENDING", "APPROVED":
		return out
	case "ACTIVE":
	case "SUSPENDED":
		last = s.StatusChanged.at
	case "CANCELLED":
		// It ends at once. The shop may grant the rest of the paid period or not.
		out.Canceled = true
		out.EndedAt = s.StatusChanged.at
		last = s.StatusChanged.at
	case "EXPIRED":
		// It may read so from its final payment on, while that period still runs.
		out.Canceled = true
	default:
		out.Doubt = "its status " + s.Status + " is not one that PayPal documents"
		return out
	}
	switch {
	case !s.Plan.readable() || s.Start.at.IsZero():
		out.Doubt = "PayPal shows no billing cycles for it, as for a profile of the classic API"
	case !s.hasLastPayment():
		out.Doubt = "its last payment is not among its transactions"
	default:
		cycles := s.Plan.schedule(s.Start.at, now.Add(billedEarly))
		out.Periods = s.freePeriods(cycles, last)
		s.addCharges(&out, cycles)
	}
	return out
}

// freePeriods are the wait for a later start, and the last free cycle that began by the time.
func (s *subscription) freePeriods(cycles schedule, by time.Time) (periods []reconcile.Period) {
	if s.Start.at.Sub(s.Created.at) > billedEarly && !s.Created.at.IsZero() {
		periods = append(periods, reconcile.Period{Window: between(s.Created.at, s.Start.at), State: reconcile.PeriodTrial})
	}
	for _, c := range slices.Backward(cycles) {
		if !c.free() || c.From.After(by) {
			continue
		}
		if c.Type != "TRIAL" {
			return append(periods, reconcile.Period{Window: c.Window, State: reconcile.PeriodPaid})
		}
		// A trial of several cycles is granted as a whole.
		return append(periods, reconcile.Period{Window: between(c.From, latest(c.To, cycles.endOf(c.tenure))), State: reconcile.PeriodTrial})
	}
	return periods
}

func (s *subscription) addCharges(out *reconcile.Subscription, cycles schedule) {
	charges := slices.DeleteFunc(slices.Clone(s.charges), func(d *draft) bool { return d.Status == reconcile.Failed })
	slices.SortFunc(charges, func(a, b *draft) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	if failed := s.Billing.Failed; s.Billing.Failures > 0 && failed.Time.at.After(s.Billing.Paid.Time.at) {
		charges = append(charges, newDraft("", "", failed.Amount, failed.Time.at, failed.Time.at))
	}
	for i, b := range s.paidPeriods(charges, cycles) {
		d := charges[i]
		period := reconcile.Period{
			Window: b.Window, State: reconcile.PeriodUnpaid, Proration: !b.buysTime, PaymentID: d.ID, Amount: d.Amount,
			Returned: d.Captured.Sub(d.Net()), Disputed: d.Status == reconcile.Disputed, ChangedAt: d.ChangedAt,
		}
		if d.Status.Paid() {
			period.State = reconcile.PeriodPaid
		} else if d.Status == reconcile.Pending {
			period.State = reconcile.PeriodProcessing
		}
		if b.guessed {
			out.Doubt = "its last payment, " + d.ID + ", seems to be of an earlier plan, and PayPal no longer shows how long that paid for"
		}
		if d.Fragment {
			out.Doubt = "Transaction Search does not yet show how much of " + d.ID + " was refunded"
		}
		out.Periods = append(out.Periods, period)
		out.Currency = d.Currency
		out.Doubt = cmp.Or(d.Invalid, out.Doubt)
	}
}

package reconcile

import (
	"cmp"
	"slices"
	"time"
)

const (
	// Shops count months in their own way, store dates without times and end a period on its last day.
	periodSlack = 2 * day
	// A provider may bill this long before a period begins.
	billedAhead = day
)

// renewal is both sides of one subscription. Either may be nil.
type renewal struct {
	key    string
	access *Access
	sub    *Subscription
	// hadRow is set if the shop has deleted its row.
	hadRow bool
}

func (r *renewal) id() string   { return r.key }
func (r *renewal) sides() Sides { return Sides{Access: r.access, Subscription: r.sub} }

func (r *renewal) until() time.Time {
	if r.access == nil {
		return time.Time{}
	}
	return r.access.Until
}

// provider is blank when any may bill it.
func (r *renewal) provider() string {
	switch {
	case r.sub != nil:
		return r.sub.Provider
	case r.access != nil:
		return r.access.Provider
	}
	return ""
}

// periods yields those that buy time.
func (s *Subscription) periods(yield func(*Period) bool) {
	if s == nil {
		return
	}
	for i := range s.Periods {
		if p := &s.Periods[i]; !p.Proration && !yield(p) {
			return
		}
	}
}

func (p *Period) returned() bool { return p.Returned.Positive() && !p.Amount.Exceeds(p.Returned) }

// Payment is the id of what paid for it: an invoice of zero has no payment.
func (p *Period) Payment() string {
	return cmp.Or(p.PaymentID, p.Invoice)
}

// Charge is dated by the period's last change, unless that is a refund.
func (p *Period) Charge() Charge {
	if p.Returned.Positive() {
		return Charge{p.Amount, p.From}
	}
	return Charge{p.Amount, cmp.Or(p.ChangedAt, p.From)}
}

// Paid is false once all the money has gone back.
func (p *Period) Paid() bool { return p.State == PeriodPaid && !p.returned() }

// CoveredUntil is the end of the last paid period or trial.
func (s *Subscription) CoveredUntil() (until time.Time) {
	for p := range s.periods {
		if p.Paid() || p.State == PeriodTrial {
			until = later(until, p.To)
		}
	}
	return until
}

// owes reports whether a period buys access beyond the time. Nothing is owed past the subscription's end.
func (s *Subscription) owes(p *Period, beyond time.Time) bool {
	owed := earlier(p.To, s.EndedAt)
	return p.Paid() && owed.After(p.From) && owed.Add(-min(periodSlack, p.To.Sub(p.From)/2)).After(beyond)
}

// undated reports whether the shop may have ended access at a time that it no longer tells.
func (r *renewal) undated() bool { return r.until().IsZero() && (r.access != nil || r.hadRow) }

// unapplied are the paid periods that the shop has not granted, oldest first.
func (r *renewal) unapplied() (periods []Period) {
	for p := range r.sub.periods {
		if r.sub.owes(p, r.until()) {
			periods = append(periods, *p)
		}
	}
	slices.SortFunc(periods, func(a, b Period) int { return a.To.Compare(b.To) })
	return periods
}

// gapBefore reports whether access ended so long before a period that another may lie between.
func (r *renewal) gapBefore(p Period) bool {
	return !r.until().IsZero() && p.From.Sub(r.until()) > p.To.Sub(p.From)/2
}

// lastBeyond is the last period past what is covered, or nil.
func (r *renewal) lastBeyond(covered time.Time) (last *Period) {
	for p := range r.sub.periods {
		if p.To.After(covered) && (last == nil || cmp.Or(p.To.Compare(last.To), p.ChangedAt.Compare(last.ChangedAt)) > 0) {
			last = p
		}
	}
	return last
}

// assessRenewal judges a subscription whose provider was read up to the given time.
func (s *survey) assessRenewal(r *renewal, cases []*Case, reached time.Time) assessment {
	v, d := s.judgeRenewal(r, cases, reached)
	if d != nil {
		d.Provider, d.stake = r.provider(), d.stake.number(seconds(r.until()))
		if r.sub != nil {
			d.Currency, d.Link = r.sub.Currency, r.sub.Link
		}
	}
	a := s.assessSubject(r, v, cases, d)
	if a.found != nil && v.kind == RenewalNotApplied {
		a.hazard = r.hazard(max(s.AccessGrace, periodSlack))
	}
	// A renewal that was refunded agrees too, but no fix did that.
	a.paid = slices.ContainsFunc(cases, func(c *Case) bool {
		before, err := c.Sides()
		return err == nil && before.Access != nil && r.until().After(before.Access.Until)
	})
	return a
}

func (s *survey) judgeRenewal(r *renewal, cases []*Case, reached time.Time) (verdict, *disagreement) {
	switch {
	case r.access != nil && (r.access.Status == Ignored || r.access.Excluded && r.sub == nil), r.access == nil && !r.hadRow && r.sub != nil && r.sub.Excluded:
		return verdict{standing: Excluded}, nil
	case r.access != nil && r.access.Invalid != "":
		return verdict{standing: Mismatched, kind: InvalidRecord}, invalid(SubscriptionTopic, r.key, r.access.Invalid)
	case r.sub != nil && r.sub.Doubt != "":
		return verdict{Unchecked, "", []string{r.sub.Provider + ": " + s.Redact(r.sub.Doubt)}}, nil
	case r.sub == nil && hasKind(cases, RenewalNotApplied):
		return verdict{Unchecked, "", []string{noLongerShown}}, nil
	}
	if periods := r.unapplied(); len(periods) > 0 {
		last, known := periods[len(periods)-1], hasKind(cases, RenewalNotApplied)
		if r.undated() {
			periods = periods[len(periods)-1:]
		}
		switch {
		case known:
		case s.now.Sub(last.To) > s.Horizon, r.undated() && !r.sub.owes(&last, s.now):
			return verdict{standing: Matched}, nil
		case s.now.Sub(later(periods[0].ChangedAt, periods[0].From)) < s.Settle:
			return verdict{InFlight, RenewalNotApplied, []string{"the period was paid or began too recently to judge"}}, nil
		}
		return verdict{standing: Mismatched, kind: RenewalNotApplied}, r.notApplied(periods)
	}
	// Access that has ended costs nothing more, and cutting it off is how a person mends it.
	covered := r.sub.CoveredUntil()
	if !r.until().After(s.now) || r.until().Sub(covered) <= max(s.AccessGrace, periodSlack) {
		return verdict{standing: Matched}, nil
	}
	beyond := r.lastBeyond(covered)
	if reason := s.paymentMayCome(r, covered, beyond, reached); reason != "" && !hasKind(cases, AccessNotPaid) {
		return verdict{InFlight, AccessNotPaid, []string{reason}}, nil
	}
	return verdict{standing: Mismatched, kind: AccessNotPaid}, r.notPaid(covered, beyond)
}

// paymentMayCome is why it is too early to call access unpaid, or blank.
func (s *survey) paymentMayCome(r *renewal, covered time.Time, beyond *Period, reached time.Time) string {
	changed, due := r.access.UpdatedAt, covered
	if beyond != nil {
		changed = later(changed, beyond.ChangedAt)
		due = later(cmp.Or(covered, beyond.From), beyond.DueAt)
	}
	switch {
	case reached.Sub(changed) < s.Settle && changed.Sub(s.now) < day:
		return "the last change is too recent to judge"
	case beyond != nil && beyond.returned():
	case beyond != nil && beyond.State == PeriodProcessing && s.now.Sub(later(beyond.From, beyond.ChangedAt)) < otherProcessing:
		return "the renewal's payment is still processing"
	case reached.Sub(due) < s.AccessGrace+s.Settle && (beyond != nil || due.Sub(s.now) < billedAhead):
		return "the renewal is within its grace period"
	}
	return ""
}

func (r *renewal) notApplied(periods []Period) *disagreement {
	last := periods[len(periods)-1]
	d := &disagreement{stake: packer{}.number(seconds(last.To)), since: cmp.Or(last.ChangedAt, last.From)}
	for _, p := range periods {
		d.AtRisk = d.AtRisk.Add(p.Amount.Sub(p.Returned))
		if p.Payment() != "" {
			d.PaymentIDs = append(d.PaymentIDs, p.Payment())
		}
	}
	d.Difference = d.AtRisk
	d.amount = d.AtRisk
	d.Charge = last.Charge()
	d.Explanation = "Subscription " + r.key + " is paid until " + date(last.To) + " (" + Money{r.sub.Currency, d.AtRisk}.String() + "), but "
	switch {
	case r.hadRow:
		d.Explanation += "the shop no longer has its row."
	case r.access == nil:
		d.Explanation += "the shop has no such subscription."
	case r.until().IsZero():
		d.Explanation += "the shop grants no access."
	default:
		d.Explanation += "the shop grants access only until " + date(r.until()) + "."
	}
	return d
}

func (r *renewal) notPaid(covered time.Time, beyond *Period) *disagreement {
	d := &disagreement{stake: packer{}.number(seconds(covered)), since: cmp.Or(covered, r.access.UpdatedAt)}
	d.Explanation = "The shop grants access to subscription " + r.key + " until " + date(r.until()) + ", but "
	switch {
	case r.sub == nil:
		d.Explanation += "no provider knows it."
	case covered.IsZero():
		d.Explanation += "no period of it is paid."
	default:
		d.Explanation += "it is paid only until " + date(covered) + "."
	}
	// Time that was never billed has no price.
	d.Unmeasured = beyond == nil
	if d.Unmeasured {
		return d
	}
	for p := range r.sub.periods {
		if p.To.After(covered) && p.From.Before(r.until()) {
			d.AtRisk = d.AtRisk.Add(p.Amount)
			if p.Payment() != "" {
				d.PaymentIDs = append(d.PaymentIDs, p.Payment())
			}
		}
	}
	d.Difference = d.AtRisk.Neg()
	d.amount = d.AtRisk
	d.Charge = beyond.Charge()
	d.Explanation += " The period until " + date(beyond.To) + " (" + Money{r.sub.Currency, beyond.Amount}.String() + ") " + beyond.standing() + "."
	return d
}

func (p *Period) standing() string {
	switch {
	case p.returned():
		return "was paid back"
	case p.State == PeriodTrial:
		return "is a trial"
	}
	return "is " + string(p.State)
}

// hazard is why telling the shop again could do harm, or blank. The shop may add some leeway to each period that it grants.
func (r *renewal) hazard(leeway time.Duration) string {
	periods := r.unapplied()
	switch {
	case r.access == nil:
		return "the shop has no such subscription"
	case r.sub.Canceled || !r.sub.EndedAt.IsZero() || r.access.Status.Abandoned():
		return "the subscription is canceled"
	case IsKey(r.access.CustomerID) && IsKey(r.sub.CustomerID) && r.access.CustomerID != r.sub.CustomerID:
		return "the subscription has another customer"
	// A provider need not return the periods before the last paid one, so a gap counts too.
	case len(periods) > 1 || r.gapBefore(periods[0]):
		return "several periods are missing"
	// A lost notification leaves access where the period before ended. Anything else is the shop's own doing, such as a ban.
	// Past the middle, it may be a period that was added to access which had ended early, and must not be added again.
	case r.until().Sub(periods[0].From) > min(leeway, periods[0].To.Sub(periods[0].From)/2-time.Second):
		return "the shop has ended access within the period"
	case r.until().IsZero() && r.access.UpdatedAt.After(periods[0].Charge().At):
		return "the shop has changed the row since the payment, and grants no access"
	case periods[0].Payment() == "":
		return "the period has no invoice"
	case periods[0].Returned.Positive() || periods[0].Disputed:
		return "the period has a refund or a dispute"
	}
	return ""
}

func (r *renewal) describe(d *Dossier, now time.Time) {
	d.Topic = SubscriptionTopic
	d.Charged = No
	d.SafeToShip = No
	d.Timeline = r.sides().Moments()
	for p := range r.sub.periods {
		if p.State == PeriodPaid && p.Amount.Positive() {
			d.Charged = Yes
			d.Held.Add(r.sub.Currency, p.Amount.Sub(p.Returned))
		}
	}
	switch covered := r.sub.CoveredUntil(); {
	case covered.After(now):
		d.SafeToShip = Yes
		d.Summary = "The subscription is paid for, or on trial, until " + date(covered) + ", and the shop agrees."
	case d.Standing == InFlight:
		d.SafeToShip = NotYet
	default:
		d.Summary = "No period is paid for now, and the shop grants no access beyond the grace period."
	}
}

func (s Sides) renewalMoments() (moments []Moment) {
	for p := range s.Subscription.periods {
		moments = append(moments, Moment{cmp.Or(p.ChangedAt, p.From), s.Subscription.Provider,
			"the period from " + date(p.From) + " to " + date(p.To) + " (" + Money{s.Subscription.Currency, p.Amount}.String() + ") " + p.standing()})
	}
	if a := s.Access; a != nil && !a.UpdatedAt.IsZero() {
		moments = append(moments, Moment{a.UpdatedAt, "shop", "subscription " + a.ID + " last changed"})
	}
	return moments
}

func invalid(topic Topic, id, fault string) *disagreement {
	return &disagreement{
		Finding: Finding{About: topic, Unmeasured: true, Invalid: fault, Explanation: "The shop's row of " + string(topic) + " " + id + ": " + fault + "."},
		stake:   packer(fault),
	}
}

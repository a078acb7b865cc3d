package fakepaypal

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// Plan bills every month or every year, in EUR.
type Plan struct {
	id, price string
	trialDays int
	months    int // of a cycle
}

// AddPlan starts with a free trial unless trialDays is zero.
func (a *Account) AddPlan(price string, trialDays int) *Plan {
	defer a.lock()()
	p := &Plan{"P-" + a.newID(), price, trialDays, 1}
	a.objects["/v1/billing/plans/"+p.id] = p.render
	return p
}

func (a *Account) AddYearlyPlan(price string) *Plan {
	p := a.AddPlan(price, 0)
	defer a.lock()()
	p.months = 12
	return p
}

func (p *Plan) render() object {
	var cycles []object
	add := func(tenure, unit string, count, total int) object {
		cycles = append(cycles, object{
			"tenure_type": tenure, "sequence": len(cycles) + 1, "total_cycles": total, "frequency": object{"interval_unit": unit, "interval_count": count},
		})
		return cycles[len(cycles)-1]
	}
	if p.trialDays > 0 {
		add("TRIAL", "DAY", p.trialDays, 1)
	}
	add("REGULAR", "MONTH", p.months, 0)["pricing_scheme"] = object{"fixed_price": money(p.price, "EUR")}
	return object{"id": p.id, "status": "ACTIVE", "billing_cycles": cycles}
}

type Subscription struct {
	ID string

	account              *Account
	plan                 *Plan
	status               string
	start, changed, next time.Time
	charges              []*Capture
	lastPaid, lastFailed object
	failures             int
}

// Subscribe activates a subscription, and bills nothing yet.
func (a *Account) Subscribe(at time.Time, plan *Plan) *Subscription {
	defer a.lock()()
	s := &Subscription{ID: "I-" + a.newID(), account: a, plan: plan, status: "ACTIVE", start: at, changed: at, next: at.AddDate(0, 0, plan.trialDays)}
	a.subscriptions = append(a.subscriptions, s)
	return s
}

// Bill charges the cycle that is due, with the status COMPLETED, PENDING or DECLINED.
func (s *Subscription) Bill(at time.Time, status string) *Capture {
	defer s.account.lock()()
	c := s.charge(at, s.plan.price, status)
	if status != "DECLINED" {
		s.next = s.next.AddDate(0, s.plan.months, 0)
	}
	return c
}

// Revise switches the plan. It shows at once, nothing is prorated, and the new price is billed at the next billing time.
func (s *Subscription) Revise(plan *Plan) {
	defer s.account.lock()()
	s.plan = plan
}

// ChargeSetupFee collects an amount that belongs to no cycle.
func (s *Subscription) ChargeSetupFee(amount string) {
	defer s.account.lock()()
	s.charge(s.start, amount, "COMPLETED")
}

func (s *Subscription) charge(at time.Time, amount, status string) *Capture {
	c := s.account.capture(&checkout{Purchase: Purchase{Currency: "EUR", Code: "T0002", Status: status, API: Sales}}, at, amount, s.ID)
	c.row.parentType, s.charges = "SUB", append(s.charges, c)
	switch attempt := (object{"amount": money(amount, "EUR"), "time": stamp(at)}); status {
	case "COMPLETED":
		s.lastPaid, s.failures = attempt, 0
	case "DECLINED":
		s.lastFailed, s.failures = attempt, s.failures+1
	}
	return c
}

func (s *Subscription) Cancel(at time.Time) {
	defer s.account.lock()()
	s.status, s.changed = "CANCELLED", at
}

func (s *Subscription) render() object {
	billing := object{"last_payment": s.lastPaid, "failed_payments_count": s.failures}
	if s.status == "ACTIVE" {
		billing["next_billing_time"] = stamp(s.next)
	}
	return object{
		"id": s.ID, "status": s.status, "status_update_time": stamp(s.changed), "plan_id": s.plan.id, "plan_overridden": false, "quantity": "1",
		"create_time": stamp(s.start), "start_time": stamp(s.start), "billing_info": billing,
	}
}

// showSubscription gives the plan and the last failed payment only to a request that names them.
func (a *Account) showSubscription(r *http.Request) reply {
	i := slices.IndexFunc(a.subscriptions, func(s *Subscription) bool { return s.ID == r.PathValue("id") })
	if i < 0 || a.refused != "" && strings.Contains(r.URL.Path, a.refused) {
		return a.show(r)
	}
	s, fields := a.subscriptions[i], strings.Split(r.URL.Query().Get("fields"), ",")
	shown := s.render()
	if slices.Contains(fields, "plan") {
		shown["plan"] = s.plan.render()
	}
	if slices.Contains(fields, "last_failed_payment") {
		shown["billing_info"].(object)["last_failed_payment"] = s.lastFailed
	}
	return ok(shown)
}

func (a *Account) listSubscriptions(r *http.Request) reply {
	size := number(r.URL.Query(), "page_size", 10)
	if size < 1 || size > 20 {
		return invalid("page_size must be at most 20.")
	}
	page, links := pageOf(r, a.subscriptions, "page", size, (*Subscription).render)
	return ok(object{"subscriptions": page, "links": links})
}

func (a *Account) listTransactions(r *http.Request) reply {
	from, to := moment(r.URL.Query(), "start_time"), moment(r.URL.Query(), "end_time")
	if from.IsZero() || to.IsZero() {
		return invalid("start_time and end_time are required.")
	}
	for _, s := range a.subscriptions {
		if s.ID != r.PathValue("id") {
			continue
		}
		var transactions []object
		for _, c := range s.charges {
			if at := c.row.created; !at.Before(from) && !at.After(to) {
				transactions = append(transactions, object{
					"id": c.ID, "status": c.status, "time": stamp(at), "amount_with_breakdown": object{"gross_amount": money(c.row.amount, c.row.currency)},
				})
			}
		}
		return ok(object{"transactions": transactions})
	}
	return a.show(r)
}

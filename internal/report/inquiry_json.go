package report

import (
	"io"
	"time"

	"payrecon/reconcile"
)

type inquiryJSON struct {
	runJSON
	Key     string      `json:"key"`
	Found   bool        `json:"found"`
	Checked bool        `json:"checked"`
	Groups  []groupJSON `json:"groups"`

	Headline   string          `json:"headline"`
	ReadAs     string          `json:"read_as"`
	Understood bool            `json:"understood"`
	Candidates []candidateJSON `json:"candidates"`
	LeftOut    int             `json:"candidates_left_out"`
	Doubts     []string        `json:"doubts"`
}

type candidateJSON struct {
	Key       string             `json:"key"`
	Provider  string             `json:"provider"`
	Status    string             `json:"status"`
	Currency  reconcile.Currency `json:"currency"`
	Amount    string             `json:"amount"`
	CreatedAt *string            `json:"created_at"`
}

type waiverJSON struct {
	By     string  `json:"by"`
	At     *string `json:"at"`
	Rule   string  `json:"rule"`
	Reason string  `json:"reason"`
}

type groupJSON struct {
	Topic      reconcile.Topic    `json:"topic"`
	Standing   reconcile.Standing `json:"standing"`
	Charged    reconcile.Reply    `json:"charged"`
	SafeToShip reconcile.Reply    `json:"safe_to_ship"`
	Summary    string             `json:"summary"`
	NextStep   string             `json:"next_step"`
	Teams      []string           `json:"teams"`
	Doubts     []string           `json:"doubts"`
	Held       []moneyJSON        `json:"held"`
	Orders     []orderJSON        `json:"orders"`
	Payments   []paymentJSON      `json:"payments"`
	Timeline   []momentJSON       `json:"timeline"`
	Finding    *findingJSON       `json:"finding"`

	Waiver *waiverJSON       `json:"waiver,omitempty"`
	Buyers []reconcile.Buyer `json:"buyers,omitempty"`

	CarriedBy    []carriageJSON          `json:"carried_by"`
	Carried      []itemJSON              `json:"carried,omitempty"`
	Access       *reconcile.Access       `json:"access,omitempty"`
	Subscription *reconcile.Subscription `json:"subscription,omitempty"`
	Entries      []entryJSON             `json:"entries,omitempty"`
	Payout       *payoutJSON             `json:"payout,omitempty"`
}

type orderJSON struct {
	OrderID    string             `json:"order_id"`
	Reference  string             `json:"reference"`
	PaymentID  string             `json:"payment_id"`
	Provider   string             `json:"provider"`
	CustomerID string             `json:"customer_id"`
	Status     reconcile.Status   `json:"status"`
	RawStatus  string             `json:"raw_status"`
	Currency   reconcile.Currency `json:"currency"`
	Amount     string             `json:"amount"`
	Captured   string             `json:"captured"`
	Refunded   string             `json:"refunded"`
	CreatedAt  *string            `json:"created_at"`
	UpdatedAt  *string            `json:"updated_at"`
	Invalid    string             `json:"invalid"`
}

type paymentJSON struct {
	PaymentID  string             `json:"payment_id"`
	OtherIDs   []string           `json:"other_ids"`
	OrderID    string             `json:"order_id"`
	Provider   string             `json:"provider"`
	CustomerID string             `json:"customer_id"`
	Status     reconcile.Status   `json:"status"`
	RawStatus  string             `json:"raw_status"`
	Method     string             `json:"method"`
	Currency   reconcile.Currency `json:"currency"`
	Amount     string             `json:"amount"`
	Captured   *string            `json:"captured"`
	Refunded   string             `json:"refunded"`
	Disputes   []disputeJSON      `json:"disputes"`
	CreatedAt  *string            `json:"created_at"`
	UpdatedAt  *string            `json:"updated_at"`
	Link       string             `json:"link"`
	Invalid    string             `json:"invalid"`
}

type disputeJSON struct {
	ID        string                 `json:"id"`
	State     reconcile.DisputeState `json:"state"`
	Amount    string                 `json:"amount"`
	Reason    string                 `json:"reason"`
	RespondBy *string                `json:"respond_by"`
}

type momentJSON struct {
	At     *string `json:"at"`
	Source string  `json:"source"`
	What   string  `json:"what"`
}

// InquiryJSON writes a run's document, with the answer about one key added.
func InquiryJSON(w io.Writer, q *reconcile.Inquiry, zone *time.Location) error {
	groups := each(q.Groups, func(d reconcile.Dossier) groupJSON { return newGroupJSON(&d, zone) })
	candidates := each(q.Candidates, func(c reconcile.Candidate) candidateJSON {
		return candidateJSON{c.Key, c.Provider, c.Status.String(), c.Price.Currency, c.Price.Currency.Format(c.Price.Amount), timeJSON(c.CreatedAt, zone)}
	})
	return writeDocument(w, inquiryJSON{
		runJSON: newRunJSON(&q.Report, caseTotalsOf(&q.Report), zone), Key: q.Key, Found: q.Found, Checked: q.Checked(), Groups: groups,
		Headline: InquiryHeadline(q), ReadAs: q.ReadAs, Understood: q.Unclear == "", Candidates: candidates, LeftOut: q.LeftOut, Doubts: orEmpty(q.Doubts),
	}, Of(&q.Report, zone))
}

func newGroupJSON(d *reconcile.Dossier, zone *time.Location) groupJSON {
	group := groupJSON{
		Standing: d.Standing, Charged: d.Charged, SafeToShip: d.SafeToShip, Summary: d.Summary, NextStep: d.NextStep,
		Teams: orEmpty(d.Teams), Doubts: orEmpty(d.Doubts), Held: each(d.Held, newMoneyJSON),
		Orders:   each(d.Orders, func(o reconcile.Order) orderJSON { return newOrderJSON(&o, zone) }),
		Payments: each(d.Payments, func(p reconcile.Payment) paymentJSON { return newPaymentJSON(&p, zone) }),
		Timeline: each(d.Timeline, func(m reconcile.Moment) momentJSON { return momentJSON{timeJSON(m.When(), zone), m.Source, m.What} }),
	}
	group.addLedgers(d, zone)
	group.Buyers = d.Buyers
	if w := d.Waiver; w != nil {
		group.Waiver = &waiverJSON{w.By, timeJSON(w.At, zone), w.Rule, w.Reason}
	}
	group.Carried = itemsJSON(d)
	if d.Finding != nil {
		group.Finding = new(newFindingJSON(d.Finding, zone))
	}
	return group
}

func newOrderJSON(o *reconcile.Order, zone *time.Location) orderJSON {
	money := o.Currency.Format
	return orderJSON{
		OrderID: o.ID, Reference: o.Reference, PaymentID: o.PaymentID, Provider: o.Provider, CustomerID: o.CustomerID,
		Status: o.Status, RawStatus: o.RawStatus,
		Currency: o.Currency, Amount: money(o.Amount), Captured: money(o.Collected()), Refunded: money(o.PaidBack()),
		CreatedAt: timeJSON(o.CreatedAt, zone), UpdatedAt: timeJSON(o.UpdatedAt, zone), Invalid: o.Invalid,
	}
}

func newPaymentJSON(p *reconcile.Payment, zone *time.Location) paymentJSON {
	money := p.Currency.Format
	return paymentJSON{
		PaymentID: p.ID, OtherIDs: orEmpty(p.AltIDs), OrderID: p.OrderRef, Provider: p.Provider, CustomerID: p.CustomerID,
		Status: p.Status, RawStatus: p.RawStatus, Method: p.Method,
		Currency: p.Currency, Amount: money(p.Amount), Captured: optionalAmountJSON(p.Currency, p.Captured, p.Unmeasured), Refunded: money(p.Refunded),
		Disputes: each(p.Disputes, func(d reconcile.Dispute) disputeJSON {
			return disputeJSON{d.ID, d.State, money(d.Amount), d.Reason, timeJSON(d.RespondBy, zone)}
		}),
		CreatedAt: timeJSON(p.CreatedAt, zone), UpdatedAt: timeJSON(p.ChangedAt, zone), Link: p.Link, Invalid: p.Invalid,
	}
}

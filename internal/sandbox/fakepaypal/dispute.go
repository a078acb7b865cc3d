package fakepaypal

import (
	"net/http"
	"slices"
	"time"
)

// Dispute is about the whole of a capture.
type Dispute struct {
	id, outcome      string
	capture          *Capture
	hold             *row
	created, updated time.Time
}

// Dispute opens one, and holds the money, which makes the capture read as pending. The seller has 10 days to respond.
func (c *Capture) Dispute(at time.Time) *Dispute {
	a := c.account
	defer a.lock()()
	d := &Dispute{id: "PP-D-" + a.newID(), capture: c, hold: c.bookChild(at, "T1110", "-"+c.row.amount), created: at, updated: at}
	c.held, c.updated = true, at
	a.disputes = append(a.disputes, d)
	a.objects["/v1/customer/disputes/"+d.id] = d.render
	return d
}

// Resolve releases the hold. RESOLVED_BUYER_FAVOUR then charges the amount back, with a fee.
func (d *Dispute) Resolve(at time.Time, outcome string) {
	c := d.capture
	defer c.account.lock()()
	d.outcome, d.updated, c.held, c.updated = outcome, at, false, at
	c.bookChild(at, "T1111", c.row.amount).parent = d.hold.id
	if outcome == "RESOLVED_BUYER_FAVOUR" {
		chargeback := c.bookChild(at, "T1201", "-"+c.row.amount)
		c.bookChild(at, "T0106", "-16.00").parent = chargeback.id
		c.giveBack(at, c.row.amount)
	}
}

// summary is all that the list shows: it does not name the payment.
func (d *Dispute) summary() object {
	o := object{
		"dispute_id": d.id, "reason": "MERCHANDISE_OR_SERVICE_NOT_RECEIVED", "status": "WAITING_FOR_SELLER_RESPONSE",
		"dispute_amount": money(d.capture.row.amount, d.capture.row.currency), "create_time": stamp(d.created), "update_time": stamp(d.updated),
	}
	if d.outcome != "" {
		o["status"] = "RESOLVED"
	}
	return o
}

func (d *Dispute) render() object {
	o := d.summary()
	o["disputed_transactions"] = []object{{"seller_transaction_id": d.capture.ID}}
	if d.outcome == "" {
		o["seller_response_due_date"] = stamp(d.created.Add(10 * day))
	} else {
		o["dispute_outcome"] = object{"outcome_code": d.outcome}
	}
	return o
}

func (a *Account) listDisputes(r *http.Request) reply {
	query := r.URL.Query()
	since, size := moment(query, "update_time_after"), number(query, "page_size", 10)
	if size < 1 || size > 50 || since.Before(a.options.Now().Add(-180*day)) {
		return invalid("update_time_after must be within the last 180 days, and page_size at most 50.")
	}
	found := slices.DeleteFunc(slices.Clone(a.disputes), func(d *Dispute) bool { return d.updated.Before(since) })
	page, links := pageOf(r, found, "page", size, (*Dispute).summary)
	return ok(object{"items": page, "links": links})
}

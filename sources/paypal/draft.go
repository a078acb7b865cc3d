package paypal

import (
	"slices"
	"time"

	"payrecon/reconcile"
)

// draft is a payment whose refunds and disputes are still to be added up.
type draft struct {
	reconcile.Payment
	live bool
	held bool // for a dispute
	// refundsKnown is set when the checkout listed the refunds, so that the ledger has none to add.
	refundsKnown bool
}

func newDraft(id, ref string, amount money, created, changed time.Time) *draft {
	d := &draft{Payment: reconcile.Payment{ID: id, OrderRef: ref, Method: "paypal", CreatedAt: created, ChangedAt: latest(created, changed)}}
	d.Amount = amount.of(&d.Payment)
	return d
}

func (d *draft) setStatus(word string, meanings map[string]reconcile.Status) {
	d.RawStatus, d.Status = word, meanings[word]
	if d.Status == reconcile.Unknown {
		reject(&d.Payment, "status %q: not a status that PayPal documents", word)
	} else if d.Status.Paid() {
		d.Captured = d.Amount
	}
}

func (d *draft) addAltIDs(ids ...string) {
	for _, id := range ids {
		if id != "" && id != d.ID && !slices.Contains(d.AltIDs, id) {
			d.AltIDs = append(d.AltIDs, id)
		}
	}
}

func (p *Provider) draftOfRow(r *row) *draft {
	d := newDraft(r.ID, orderRef(p.settings.OrderID, r.Invoice, r.Custom), r.Amount, r.Created.at, r.Updated.at)
	d.setStatus(r.Status, rowStatuses)
	d.Excluded = slices.Contains(p.settings.Exclude, r.Code)
	d.Subscription = subscriptionID(r.Parent)
	// The parent of a recurring payment is shared by many orders, so it is no id of this one.
	if r.ParentType == "ODR" {
		d.addAltIDs(r.Parent)
	}
	return d
}

func (d *draft) addRefund(id, word string, meanings map[string]reconcile.Status, amount money, at time.Time) {
	refund := reconcile.Refund{ID: id, Status: meanings[word], Amount: amount.of(&d.Payment), At: at}
	if refund.Status == reconcile.Unknown {
		reject(&d.Payment, "refund status %q: not a status that PayPal documents", word)
		return
	}
	d.Refunds = append(d.Refunds, refund)
	d.ChangedAt = latest(d.ChangedAt, at)
	if refund.Status == reconcile.Succeeded {
		d.Refunded = d.Refunded.Add(refund.Amount)
	}
}

// refundRowStatuses differ from a payment's in that a reversed refund paid nothing back.
var refundRowStatuses = map[string]reconcile.Status{"S": reconcile.Succeeded, "P": reconcile.Pending, "D": reconcile.Failed, "V": reconcile.Failed}

// countHeldAsCaptured counts as collected what is pending only because it is disputed. Sales and rows do not give that reason.
func (d *draft) countHeldAsCaptured(disputes []dispute) {
	if d.Status == reconcile.Pending && (d.held || slices.ContainsFunc(disputes, func(x dispute) bool { return x.state() != reconcile.DisputeWon })) {
		d.Status, d.Captured = reconcile.Succeeded, d.Amount
	}
}

// finish adds what went back. The ledger is complete up to reach.
func (d *draft) finish(reversals []*row, disputes []dispute, reach time.Time) {
	stated, recent := d.Status, d.ChangedAt.After(reach)
	takenBack := reconcile.Dispute{State: reconcile.DisputeLost}
	for _, r := range reversals {
		switch {
		case r.Code == refundCode && !d.refundsKnown:
			d.addRefund(r.ID, r.Status, refundRowStatuses, r.Amount, r.changed())
		case r.Code == refundCode || r.Status == "D":
		case r.Amount.debit():
			takenBack.ID, takenBack.At, takenBack.Amount = r.ID, r.Created.at, takenBack.Amount.Add(r.Amount.of(&d.Payment))
		default:
			takenBack.Amount = takenBack.Amount.Sub(r.Amount.of(&d.Payment))
		}
		d.ChangedAt = latest(d.ChangedAt, r.changed())
	}
	for i := range disputes {
		d.addDispute(&disputes[i])
	}
	// Bank returns have no dispute, and a win does not explain money that is still gone once the ledger has caught up.
	explained := slices.ContainsFunc(disputes, func(x dispute) bool { return x.state() != reconcile.DisputeWon || x.Updated.at.After(reach) })
	if !explained && takenBack.Amount.Positive() && d.Net().Positive() {
		takenBack.Amount = lesser(takenBack.Amount, d.Net())
		d.Disputes = append(d.Disputes, takenBack)
	}
	contested := slices.ContainsFunc(d.Disputes, func(x reconcile.Dispute) bool { return x.State != reconcile.DisputeWon })
	if d.held && !contested {
		d.Disputes = append(d.Disputes, reconcile.Dispute{State: reconcile.DisputeOpen, Amount: d.Net(), At: d.ChangedAt})
		contested = true
	}
	switch {
	case d.refundsKnown:
	case stated == reconcile.Refunded && !contested && !slices.ContainsFunc(d.Refunds, func(r reconcile.Refund) bool { return r.Status == reconcile.Pending }):
		d.Refunded = d.Captured
	case stated == reconcile.PartiallyRefunded:
		// Until the search shows the refund, its amount is unknown, and the order must be neither judged nor repaired.
		// The hold of an open dispute may read as a refund too.
		open := slices.ContainsFunc(d.Disputes, func(x reconcile.Dispute) bool { return x.State == reconcile.DisputeOpen })
		d.Fragment = !open && (recent || len(d.Refunds) == 0 && !contested)
	}
	switch {
	case !stated.Paid():
	case contested:
		d.Status = reconcile.Disputed
	default:
		d.Status = d.PaidStatus()
	}
}

func lesser(a, b reconcile.Amount) reconcile.Amount {
	if a.Exceeds(b) {
		return b
	}
	return a
}

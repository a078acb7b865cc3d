package paypal

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
)

// chargesFromLedger sets each subscription's last payment from the search, if that shows one that was not reversed.
func (s *snapshot) chargesFromLedger(ctx context.Context, all []*subscription) error {
	var wanted []reconcile.Window
	for _, sub := range all {
		if at := sub.Billing.Paid.Time.at; at.After(s.reach.From.Add(day)) {
			wanted = append(wanted, between(at.Add(-time.Hour), s.reach.To))
		}
	}
	rows, err := s.rows(ctx, merged(wanted...), subscriptionCode)
	if err != nil {
		return err
	}
	s.ledger.add(rows)
	charges := map[string][]*draft{}
	for _, row := range s.ledger.where((*row).isPayment) {
		charges[row.Parent] = append(charges[row.Parent], s.draftOfRow(row))
	}
	for _, sub := range all {
		sub.charges = charges[sub.ID]
		if !sub.hasLastPayment() || slices.ContainsFunc(sub.charges, func(d *draft) bool { return d.RawStatus != "S" }) {
			sub.charges = nil
		}
	}
	return nil
}

// completeCharges reads the recent transactions of a subscription that has none yet.
func (p *Provider) completeCharges(ctx context.Context, sub *subscription) error {
	const cyclesBack = 12 // far enough to pass a run of refunds, and few enough for one page
	if len(sub.charges) > 0 || !sub.Plan.readable() {
		return nil
	}
	var reply struct {
		Transactions []*struct {
			ID, Status string
			Time       instant
			Amounts    struct {
				Gross money `json:"gross_amount"`
			} `json:"amount_with_breakdown"`
		}
		Pages int `json:"total_pages"`
	}
	from := sub.Created.at.Add(-day)
	if paid := sub.Billing.Paid.Time.at; !paid.IsZero() {
		from = latest(from, sub.Plan.Tenures[len(sub.Plan.Tenures)-1].after(paid, -cyclesBack))
	}
	path, query := subscriptionsPath+"/"+sub.ID+"/transactions", url.Values{"start_time": {stamp(from)}, "end_time": {stamp(p.env.Now())}}
	if err := p.client.Read(ctx, sources.Request{Path: path, Endpoint: subscriptionsPath + "/transactions", Query: query}, &reply); err != nil {
		return err
	} else if reply.Pages > 1 {
		return fmt.Errorf("GET %s: the reply has more pages, which PayPal offers no way to ask for", path)
	}
	for _, t := range reply.Transactions {
		d := newDraft(t.ID, "", t.Amounts.Gross, t.Time.at, t.Time.at)
		d.setStatus(t.Status, captureStatuses)
		d.live, sub.charges = true, append(sub.charges, d)
	}
	return nil
}

package paypal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	disputesPath = "/v1/customer/disputes"
	disputesKey  = "disputes"
	disputeLife  = 179 * day // the list refuses to start over 180 days back
)

// dispute is also the form in which it is remembered.
type dispute struct {
	ID       string  `json:"dispute_id"`
	Status   string  `json:"status"`
	Reason   string  `json:"reason"`
	Amount   money   `json:"dispute_amount"`
	Created  instant `json:"create_time"`
	Updated  instant `json:"update_time"`
	Due      instant `json:"seller_response_due_date"`
	Payments []*struct {
		ID string `json:"seller_transaction_id"`
	} `json:"disputed_transactions"`
	Outcome struct {
		Code     string `json:"outcome_code"`
		Refunded money  `json:"amount_refunded"`
	} `json:"dispute_outcome"`
}

func (d *dispute) identity() string { return d.ID }

// outcomes leaves out those that do not say who paid, which a person must look at.
var outcomes = map[string]reconcile.DisputeState{
	"RESOLVED_BUYER_FAVOUR": reconcile.DisputeLost, "ACCEPTED": reconcile.DisputeLost,
	"RESOLVED_SELLER_FAVOUR": reconcile.DisputeWon, "CANCELED_BY_BUYER": reconcile.DisputeWon, "DENIED": reconcile.DisputeWon,
	"RESOLVED_WITH_PAYOUT": reconcile.DisputeWon, // PayPal bears the loss
}

func (d *dispute) state() reconcile.DisputeState {
	if d.Status != "RESOLVED" {
		return reconcile.DisputeOpen
	}
	return cmp.Or(outcomes[d.Outcome.Code], reconcile.DisputeOpen)
}

func (d *draft) addDispute(from *dispute) {
	added := reconcile.Dispute{ID: from.ID, State: from.state(), Reason: strings.ToLower(from.Reason), At: from.Created.at, RespondBy: from.Due.at}
	d.ChangedAt = latest(d.ChangedAt, from.Updated.at)
	if added.State != reconcile.DisputeLost {
		added.Amount = from.Amount.of(&d.Payment)
		d.Disputes = append(d.Disputes, added)
		return
	}
	// A seller accepts a claim by a refund, which must not count twice.
	added.Amount = cmp.Or(from.Outcome.Refunded, from.Amount).of(&d.Payment)
	for _, refund := range d.Refunds {
		if refund.Status == reconcile.Succeeded && !refund.At.Before(added.At) {
			added.Amount = added.Amount.Sub(refund.Amount)
		}
	}
	added.Amount = lesser(added.Amount, d.Net())
	if added.Amount.Positive() {
		d.Disputes = append(d.Disputes, added)
	}
}

// disputes returns the current state of all disputes, by payment. The list does not name the payment,
// so each dispute is read once for every change, and remembered.
func (p *Provider) disputes(ctx context.Context) (map[string][]dispute, error) {
	facts, err := p.env.Memory.Recall(ctx, []string{disputesKey})
	if err != nil {
		return nil, fmt.Errorf("recall disputes: %w", err)
	}
	known, since := map[string]dispute{}, p.env.Now().Add(-disputeLife)
	for _, fact := range facts {
		var d dispute
		if err := json.Unmarshal(fact.Value, &d); err != nil {
			return nil, fmt.Errorf("recall dispute %s: %w", fact.Name, err)
		}
		known[d.ID] = d
		since = latest(since, d.Updated.at.Add(-day))
	}
	listed, err := p.listDisputes(ctx, since)
	if err != nil {
		return nil, err
	}
	listed = slices.DeleteFunc(listed, func(d dispute) bool { return known[d.ID].Updated == d.Updated && known[d.ID].Status == d.Status })
	changed, err := sources.Each(ctx, listed, func(ctx context.Context, summary dispute) (d dispute, err error) {
		found, err := p.get(ctx, disputesPath, summary.ID, &d)
		if err == nil && !found {
			err = fmt.Errorf("dispute %s is listed but cannot be read; run again", summary.ID)
		}
		return d, err
	})
	if err != nil {
		return nil, err
	}
	facts = nil
	for _, d := range changed {
		value, _ := json.Marshal(d) // texts and parsed times always encode
		known[d.ID] = d
		facts = append(facts, reconcile.Fact{Key: disputesKey, Name: d.ID, Value: value})
	}
	if len(facts) > 0 {
		if err := p.env.Memory.Remember(ctx, facts); err != nil {
			return nil, fmt.Errorf("remember disputes: %w", err)
		}
	}
	byPayment := map[string][]dispute{}
	for _, id := range slices.Sorted(maps.Keys(known)) {
		for _, payment := range known[id].Payments {
			byPayment[payment.ID] = append(byPayment[payment.ID], known[id])
		}
	}
	return byPayment, nil
}

func (p *Provider) listDisputes(ctx context.Context, since time.Time) (all []dispute, err error) {
	query := url.Values{"page_size": {"50"}, "update_time_after": {since.UTC().Format("2006-01-02T15:04:05.000Z")}}
	for asked := map[string]bool{}; ; {
		asked[query.Encode()] = true
		var page struct {
			Items []dispute
			Links links
		}
		if err := p.client.Read(ctx, sources.Request{Path: disputesPath, Query: query}, &page); err != nil {
			return nil, err
		} else if page.Items == nil && page.Links == nil {
			return nil, errors.New("GET " + disputesPath + ": the reply holds no list")
		}
		all = append(all, page.Items...)
		next, more := page.Links.url("next")
		if !more {
			return all, nil
		}
		// The link says how to ask, whether by a token or by a page's number.
		query = next.Query()
		if len(query) == 0 || asked[query.Encode()] {
			return nil, errors.New("GET " + disputesPath + ": the link to the next page leads to no new one")
		}
	}
}

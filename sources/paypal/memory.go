package paypal

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"payrecon/reconcile"
	"payrecon/sources"
)

// excluded is the Via of a link whose payment has an excluded event code, which a live read does not show.
const excluded = "excluded"

// linkOf ties a payment or an authorization to its order. For any other row its OrderRef is blank.
func (p *Provider) linkOf(r *row) (link sources.Link) {
	if r.isPayment() || r.isAuthorization() {
		link.OrderRef = orderRef(p.settings.OrderID, r.Invoice, r.Custom)
		link.PaymentID = r.ID
	}
	if slices.Contains(p.settings.Exclude, r.Code) {
		link.Via = excluded
	}
	return link
}

// linkedKey names the spans whose links are remembered. Links that were read by other settings do not count.
func (p *Provider) linkedKey() string {
	return fmt.Sprint("linked:", p.settings.OrderID, p.settings.Exclude)
}

func (p *Provider) linkedSpans(ctx context.Context) (linked spans, err error) {
	facts, err := p.env.Memory.Recall(ctx, []string{p.linkedKey()})
	if err == nil && len(facts) > 0 {
		err = json.Unmarshal(facts[0].Value, &linked)
	}
	if err != nil {
		return nil, fmt.Errorf("recall what was listed: %w", err)
	}
	return linked, nil
}

// remember stores the links before their spans, so that a crash between the two only costs a search.
func (p *Provider) remember(ctx context.Context, rows []row, searched spans) error {
	var links []sources.Link
	for i := range rows {
		if link := p.linkOf(&rows[i]); link.OrderRef != "" {
			links = append(links, link)
		}
	}
	if err := p.links.Remember(ctx, links); err != nil {
		return err
	}
	linked, err := p.linkedSpans(ctx)
	if err != nil {
		return err
	}
	value, _ := json.Marshal(linked.with(searched...)) // times of the last years always encode
	if err := p.env.Memory.Remember(ctx, []reconcile.Fact{{Key: p.linkedKey(), Name: "spans", Value: value}}); err != nil {
		return fmt.Errorf("remember what was listed: %w", err)
	}
	return nil
}

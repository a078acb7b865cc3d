package orders

import (
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/match"
)

// reads say how the shop and each provider were read. A failure of the shop is the result's halt.
func (s *snapshot) reads(ordersWindow reconcile.Window) []check.Read {
	shop := check.Read{Source: shopSource}
	if !s.scope.WithoutOrders {
		shop.Asked, shop.Covered = ordersWindow, ordersWindow
	}
	reads := []check.Read{shop}
	for _, p := range s.providers {
		read := check.Read{Source: reconcile.Source{Topic: topic, Provider: p.name()}, Asked: p.asked, Relisted: p.relisted, Rechecked: p.rechecked, Err: p.err}
		read.PaysOrder = p.paysOldOrders == reconcile.Yes || s.keyInDoubt(p.name()) && len(s.samples()[p.name()].PaymentIDs) > 0
		read.LacksOrders = p.paysOldOrders == reconcile.No
		switch {
		case p.listing == nil:
		case s.scope.Purpose == check.Step && p.abilities.FromFiles:
			// Their cursor, and not a time, says what is new.
			read.Asked = reconcile.Window{}
		default:
			read.Covered = p.listing.Covered
			read.Cursor = p.listing.Cursor
			read.Lacking = p.listing.Lacking
		}
		if !p.abilities.Lists && !s.scope.WithoutOrders {
			// It was asked about every order of the window.
			read.Covered = p.asked
		}
		reads = append(reads, read)
	}
	return reads
}

func (s *snapshot) listings() (listings map[string]reconcile.Listing, covered []reconcile.Covered) {
	listings = map[string]reconcile.Listing{}
	for _, p := range s.providers {
		c := reconcile.Covered{Provider: p.name()}
		if p.listing != nil && p.err == nil {
			listings[p.name()] = *p.listing
			c = reconcile.Covered{Provider: p.name(), Listed: true, Window: p.listing.Covered, Gaps: p.listing.Gaps}
		}
		covered = append(covered, c)
	}
	return listings, covered
}

func (s *snapshot) listingNotes() (notes []string) {
	for _, p := range s.providers {
		if p.abilities.Lists && !s.scope.Lists(p.name()) {
			notes = append(notes, p.name()+": was not listed, only asked about the orders")
		}
		if p.listing == nil {
			continue
		}
		for _, note := range p.listing.Notes {
			notes = append(notes, p.name()+": "+note)
		}
	}
	return notes
}

func (s *snapshot) blindSpots() (notes []string) {
	for _, p := range s.providers {
		for _, spot := range p.abilities.BlindSpots {
			notes = append(notes, p.name()+": "+spot)
		}
	}
	return notes
}

const samplesPerProvider = 3

// samples are the keys of a few payments that each live provider has just returned.
// An account that may be the wrong one must not become known by its payments, unless they are for the shop's orders.
func (s *snapshot) samples() map[string]reconcile.Keys {
	samples := map[string]reconcile.Keys{}
	lacks := func(p *provider) bool {
		return !p.abilities.FromFiles && len(samples[p.name()].PaymentIDs) < samplesPerProvider
	}
	for n := match.Node(0); n < s.records.Size() && slices.ContainsFunc(s.providers, lacks); n++ {
		from := s.records.Origin(n)
		if from.Payments == nil || from.Remembered || !from.Payments.SavedAt.IsZero() || !lacks(s.provider(from.Provider)) {
			continue
		}
		if p := s.records.Payment(n); p.Captured.Positive() && (!s.keyInDoubt(from.Provider) || s.paysOrder(n)) {
			keys := samples[from.Provider]
			keys.PaymentIDs = append(keys.PaymentIDs, p.ID)
			if reconcile.IsKey(p.OrderRef) {
				keys.OrderRefs = append(keys.OrderRefs, p.OrderRef)
			}
			samples[from.Provider] = keys
		}
	}
	return samples
}

func (s *snapshot) keyInDoubt(provider string) bool {
	return !s.scope.Coverage[reconcile.Source{Topic: topic, Provider: provider}].KeyInDoubt.IsZero()
}

// paysOrder asks for more than a link, since another shop's account may have the same order numbers.
func (s *snapshot) paysOrder(payment match.Node) bool {
	var c compare.Comparison
	s.load(payment, &c)
	return c.Tally.Paid && c.Tally.Kind() == ""
}

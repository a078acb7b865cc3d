package payu

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/statement"
)

// PayoutSource says which id the books hold, since nothing ties a payout's two ids together.
type PayoutSource string

const (
	FromStatements PayoutSource = "statements" // by Trans ID
	ByLookup       PayoutSource = "lookup"     // by the payoutId of a payout that was ordered through the API
	NoPayouts      PayoutSource = "none"
)

func (p *Provider) openPayouts() (err error) {
	s := &p.settings
	if s.Payouts == "" && s.Path != "" {
		s.Payouts = FromStatements
	}
	switch s.Payouts {
	case "", NoPayouts:
	case FromStatements:
		if s.Path == "" {
			return &sources.SettingError{Setting: "path", Remedy: "name the statements that list the payouts, such as statements/*.csv"}
		}
		// A payout is read as a payment, and its cancellation as the refund.
		types := map[string]statement.Rule{"w": {Effect: statement.Capture}, "wc": {Effect: statement.Refund}, "*": skip}
		options := s.Options
		options.Types = nil
		p.withdrawals, err = statement.New(p.env, statement.Path(p.env.Dir, s.Path), options, operations(s.PosID, types, func(*statement.Row) {}))
	case ByLookup:
		if _, err := reconcile.ParseCurrency(s.Currency); err != nil {
			return &sources.SettingError{Setting: "currency", Remedy: "give the currency of the shop's balance, such as PLN; PayU states none for a payout"}
		}
	default:
		return &sources.SettingError{Setting: "payouts", Remedy: "use statements, lookup or none"}
	}
	return err
}

func (p *Provider) Payouts(ctx context.Context, request reconcile.PayoutRequest) (reconcile.PayoutListing, error) {
	if p.withdrawals != nil {
		return p.statementPayouts(ctx, request)
	}
	if p.settings.Payouts != ByLookup {
		return reconcile.PayoutListing{Notes: []string{"payouts are not read; that takes statements, or payouts: lookup"}}, nil
	}
	ids := slices.DeleteFunc(slices.Clone(request.IDs), func(id string) bool { return !payoutIDShape.MatchString(id) })
	found, err := sources.Each(ctx, ids, p.payout)
	if err != nil {
		return reconcile.PayoutListing{}, err
	}
	found = slices.DeleteFunc(found, func(payout reconcile.Payout) bool { return payout.ID == "" })
	err = p.dateWhenFirstSeen(ctx, found)
	return reconcile.PayoutListing{Payouts: found, LookedUp: true, Notes: []string{"payouts are only looked up: one that the books lack is not detected"}}, err
}

// dateWhenFirstSeen dates each payout by the run that first saw it. A look-up has no date, and a pending payout needs an age.
func (p *Provider) dateWhenFirstSeen(ctx context.Context, payouts []reconcile.Payout) error {
	now := p.env.Now().UTC().Truncate(time.Second)
	unseen := map[string]*reconcile.Payout{}
	for i := range payouts {
		unseen["first-seen:"+payouts[i].ID] = &payouts[i]
	}
	seen, err := p.env.Memory.Recall(ctx, slices.Collect(maps.Keys(unseen)))
	if err != nil {
		return err
	}
	for _, fact := range seen {
		if err := unseen[fact.Key].PaidAt.UnmarshalText(fact.Value); err != nil {
			return err
		}
		delete(unseen, fact.Key)
	}
	var facts []reconcile.Fact
	for key, payout := range unseen {
		payout.PaidAt = now
		facts = append(facts, reconcile.Fact{Key: key, Value: now.AppendFormat(nil, time.RFC3339)})
	}
	return p.env.Memory.Remember(ctx, facts)
}

var payoutIDShape = regexp.MustCompile(`^[0-9a-f]{32}$`)

var payoutStatuses = map[string]reconcile.Status{
	"PENDING": reconcile.Pending, "WAITING": reconcile.Pending, "REALIZED": reconcile.Succeeded,
	"CANCELLED": reconcile.Canceled, "CANCELED": reconcile.Canceled,
}

// payout is zero if there is none.
func (p *Provider) payout(ctx context.Context, id string) (reconcile.Payout, error) {
	var reply struct {
		Payout struct {
			Amount json.Number `json:"amount"`
			Status string      `json:"status"`
		} `json:"payout"`
	}
	if err := p.client.Read(ctx, sources.Request{Path: "/api/v2_1/payouts/" + id, Endpoint: "payouts"}, &reply); isAbsent(err) {
		return reconcile.Payout{}, nil
	} else if err != nil {
		return reconcile.Payout{}, err
	}
	hundredths, err := reply.Payout.Amount.Int64()
	status := payoutStatuses[reply.Payout.Status]
	if err != nil || status == reconcile.Unknown {
		return reconcile.Payout{}, fmt.Errorf("payout %s has no readable amount (%q) or status (%q)", id, reply.Payout.Amount, reply.Payout.Status)
	}
	currency, err := reconcile.ParseCurrency(p.settings.Currency)
	return reconcile.Payout{ID: id, Status: status, RawStatus: reply.Payout.Status, Currency: currency, Amount: reconcile.MinorUnits(hundredths, 2)}, err
}

// statementPayouts reads all the statements, since a cancellation may lie in another file than its payout.
func (p *Provider) statementPayouts(ctx context.Context, request reconcile.PayoutRequest) (reconcile.PayoutListing, error) {
	w := request.Window
	fromStatements, err := p.withdrawals.Whole(ctx, w)
	if err != nil {
		return reconcile.PayoutListing{}, err
	}
	var rows []reconcile.Payment
	for _, batch := range fromStatements.Payments {
		for row := range batch.All {
			if row.Invalid != "" {
				return reconcile.PayoutListing{}, fmt.Errorf("payout %s in the statements: %s", row.ID, row.Invalid)
			}
			rows = append(rows, *row)
		}
	}
	listing := reconcile.PayoutListing{Covered: fromStatements.Covered, Notes: fromStatements.Notes}
	if !request.Resume && listing.Covered.From.Before(w.From) {
		listing.Covered.From = w.From
	}
	asked := map[string]bool{}
	for _, id := range request.IDs {
		asked[id] = true
	}
	for _, row := range withCancellations(rows) {
		if !request.Resume && !asked[row.ID] && !w.Contains(row.CreatedAt) && !w.Contains(row.ChangedAt) {
			continue
		}
		payout := reconcile.Payout{ID: row.ID, Status: reconcile.Succeeded, Currency: row.Currency, Amount: row.Captured, PaidAt: row.CreatedAt}
		if row.Refunded.Positive() {
			payout.Status = reconcile.Canceled
			payout.Amount = cmp.Or(row.Captured, row.Refunded)
		}
		listing.Payouts = append(listing.Payouts, payout)
	}
	return listing, nil
}

// cancelWithin is how long after a payout its cancellation is expected.
const cancelWithin = 14 * 24 * time.Hour

// withCancellations gives a cancellation that has a Trans ID of its own to the latest payout of its amount before it.
// If two recent payouts have that amount, nothing says which it was, and it becomes a negative payout.
func withCancellations(rows []reconcile.Payment) (payouts []reconcile.Payment) {
	// The rows have only days, and Trans IDs are taken to rise within one.
	slices.SortFunc(rows, func(a, b reconcile.Payment) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
	})
	uncanceled := map[reconcile.Money][]int{}
	for _, row := range rows {
		money := reconcile.Money{Currency: row.Currency, Amount: cmp.Or(row.Captured, row.Refunded)}
		earlier := uncanceled[money]
		if row.Fragment && len(earlier) > 1 && row.CreatedAt.Sub(payouts[earlier[len(earlier)-2]].CreatedAt) <= cancelWithin {
			payouts = append(payouts, reconcile.Payment{ID: row.ID, Currency: row.Currency, Captured: row.Refunded.Neg(), CreatedAt: row.CreatedAt})
			continue
		}
		if row.Fragment && len(earlier) > 0 {
			canceled := &payouts[earlier[len(earlier)-1]]
			canceled.Refunded = row.Refunded
			canceled.ChangedAt = row.ChangedAt
			uncanceled[money] = earlier[:len(earlier)-1]
			continue
		}
		if row.Refunded.IsZero() {
			uncanceled[money] = append(uncanceled[money], len(payouts))
		}
		payouts = append(payouts, row)
	}
	return payouts
}

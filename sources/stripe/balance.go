package stripe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	balancePath = "/v1/balance"
	// mostToSum bounds the transactions that are read outside the month, before it and again after it.
	mostToSum = 100_000
	// balanceTries is how often the balance may change while it is being read.
	balanceTries = 5
	// A transaction can appear in the list a little after its time.
	bookingSeconds = 10 * 60
)

var errTooMany = errors.New("too many balance transactions")

// lineTypes leaves every other reporting category an adjustment.
var lineTypes = map[string]reconcile.LineType{
	"charge": reconcile.PaymentLine, "charge_failure": reconcile.PaymentLine, "partial_capture_reversal": reconcile.PaymentLine,
	"refund": reconcile.RefundLine, "refund_failure": reconcile.RefundLine,
	"dispute": reconcile.DisputeLine, "dispute_reversal": reconcile.DisputeLine,
	"fee": reconcile.FeeLine, "network_cost": reconcile.FeeLine, "tax": reconcile.FeeLine,
	"payout": reconcile.PayoutLine, "payout_reversal": reconcile.PayoutLine, "currency_conversion": reconcile.ConversionLine,
}

// units are sums by Stripe's code of a currency, in its minor units.
type units map[string]int64

func (u units) add(transactions []*balanceTransaction, sign int64) {
	for _, t := range transactions {
		u[t.Currency] += sign * (t.Amount - t.Fee)
	}
}

// amounts also has a zero for each currency of the lines that u lacks.
func (u units) amounts(lines []reconcile.BalanceLine) (map[reconcile.Currency]reconcile.Amount, error) {
	amounts := map[reconcile.Currency]reconcile.Amount{}
	for i := range lines {
		amounts[lines[i].Currency] = reconcile.Amount{}
	}
	for code, sum := range u {
		currency, err := reconcile.ParseCurrency(code)
		if err != nil {
			return nil, fmt.Errorf("the balance: currency %q: %w", code, err)
		}
		amounts[currency] = amount(sum, currency)
	}
	return amounts, nil
}

// Balance is that of the whole account, whatever `only` says. It counts pending funds too.
func (p *Provider) Balance(ctx context.Context, request reconcile.BalanceRequest) (listing reconcile.BalanceListing, err error) {
	month := spanOf(request.Month.From, request.Month.To)
	listing.Lines, err = p.balanceLines(ctx, month)
	if sources.Withheld(err) {
		return reconcile.BalanceListing{NotItemized: true, Unproved: "the key may not read Balance transactions and their sources"}, nil
	}
	if err != nil {
		return listing, err
	}
	closing, unproved, err := p.balanceAt(ctx, month.To)
	if err != nil {
		return listing, err
	}
	listing.Unproved = unproved
	if unproved == "" {
		if listing.Closings, err = closing.amounts(listing.Lines); err != nil {
			return listing, err
		}
	}
	if request.OpeningKnown {
		return listing, nil
	}
	history, err := p.transactionsUpTo(ctx, mostToSum, span{0, month.From})
	if errors.Is(err, errTooMany) {
		return listing, nil
	}
	if err != nil {
		return listing, err
	}
	opening := units{}
	for code := range closing {
		opening[code] = 0
	}
	opening.add(history, 1)
	amounts, err := opening.amounts(listing.Lines)
	listing.Openings = sources.Openings(amounts, reconcile.FromHistory)
	return listing, err
}

// ofPaymentsBalance leaves out the separate balances of Issuing and of prefunding.
func ofPaymentsBalance(transactions []*balanceTransaction) []*balanceTransaction {
	return slices.DeleteFunc(transactions, func(t *balanceTransaction) bool { return t.BalanceType != "" && t.BalanceType != "payments" })
}

func (p *Provider) transactionsUpTo(ctx context.Context, most int64, created span) ([]*balanceTransaction, error) {
	var read atomic.Int64
	pages := createdPages[*balanceTransaction](p, transactionsPath, nil)
	all, err := scan(ctx, []span{created}, p.width(transactionsPath), func(ctx context.Context, c cursor) (page[*balanceTransaction], error) {
		reply, err := pages(ctx, c)
		if err == nil && read.Add(int64(len(reply.Data))) > most {
			err = errTooMany
		}
		return reply, err
	})
	return ofPaymentsBalance(all), err
}

// balanceAt is the present balance less all that was booked since a time. Stripe states no earlier one through its read-only API.
func (p *Provider) balanceAt(ctx context.Context, at int64) (balance units, unproved string, err error) {
	now := p.env.Now().Unix()
	recent := span{max(at, now-bookingSeconds), now + day}
	balance, err = p.balanceBefore(ctx, recent)
	switch {
	case sources.Withheld(err):
		return nil, "the key may not read Balance", nil
	case err != nil:
		return nil, "", err
	case balance == nil:
		return nil, "the balance changed each time that it was read; read the month again at a quieter hour", nil
	}
	since, err := p.transactionsUpTo(ctx, mostToSum, span{at, recent.From})
	if errors.Is(err, errTooMany) {
		return nil, fmt.Sprintf("more than %d balance transactions lie between the month and today's balance", mostToSum), nil
	}
	balance.add(since, -1)
	return balance, "", err
}

// balanceBefore lists the latest transactions between two readings of the balance. It returns nil if those never agree.
func (p *Provider) balanceBefore(ctx context.Context, recent span) (units, error) {
	before, err := p.presentBalance(ctx)
	if err != nil {
		return nil, err
	}
	for range balanceTries {
		latest, err := p.transactionsUpTo(ctx, mostToSum, recent)
		if err != nil {
			return nil, err
		}
		after, err := p.presentBalance(ctx)
		if err != nil {
			return nil, err
		}
		if maps.Equal(before, after) {
			after.add(latest, -1)
			return after, nil
		}
		before = after
	}
	return nil, nil
}

func (p *Provider) presentBalance(ctx context.Context) (units, error) {
	type funds struct {
		Amount   int64  `json:"amount"`
		Currency string `json:"currency"`
	}
	var reply struct {
		Available []funds `json:"available"`
		Pending   []funds `json:"pending"`
	}
	if err := p.read(ctx, sources.Request{Path: balancePath}, &reply); err != nil {
		return nil, err
	}
	if reply.Available == nil {
		return nil, errors.New("GET " + balancePath + ": the reply is not a Stripe balance; check base_url")
	}
	balance := units{}
	for _, f := range slices.Concat(reply.Available, reply.Pending) {
		balance[f.Currency] += f.Amount
	}
	return balance, nil
}

func (p *Provider) balanceLines(ctx context.Context, month span) ([]reconcile.BalanceLine, error) {
	transactions, err := listCreated[*balanceTransaction](ctx, p, transactionsPath, nil, month)
	if err != nil {
		return nil, err
	}
	transactions = ofPaymentsBalance(transactions)
	reversals, err := p.reversalsOf(ctx, transactions, month)
	if err != nil {
		return nil, err
	}
	payoutIDs, err := p.payoutsOfTransactions(ctx, month)
	if err != nil && !sources.Withheld(err) {
		return nil, err
	}
	lines := make([]reconcile.BalanceLine, len(transactions))
	for i, t := range transactions {
		if lines[i], err = lineOf(t, reversals[t.Source.ID], payoutIDs[t.ID]); err != nil {
			return nil, fmt.Errorf("balance transaction %s: %w", t.ID, err)
		}
	}
	return lines, nil
}

// reversalsOf returns, by id, the refunds and disputes that the transactions come from. Only they name their charges.
func (p *Provider) reversalsOf(ctx context.Context, transactions []*balanceTransaction, month span) (map[string]*reversal, error) {
	var types []string
	for _, t := range transactions {
		if lineTypes[t.Category].IsTrade() && t.Source.ID != "" && !isCharge(t.Source.ID) {
			types = append(types, t.Type)
		}
	}
	expanded, err := forEach(ctx, distinct(types, ""), func(ctx context.Context, name string) ([]*balanceTransaction, error) {
		return listCreated[*balanceTransaction](ctx, p, transactionsPath, with(expand("data.source"), "type", name), month)
	})
	reversals := map[string]*reversal{}
	for _, t := range expanded {
		reversals[t.Source.ID] = t.Source.Object
	}
	return reversals, err
}

// payoutsOfTransactions returns the payout of each of the month's transactions that an automatic payout has included by now.
func (p *Provider) payoutsOfTransactions(ctx context.Context, month span) (map[string]string, error) {
	payouts, err := listCreated[*payout](ctx, p, payoutsPath, nil, span{month.From, min(month.To+longestHoldSeconds, p.env.Now().Unix()+1)})
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, po := range payouts {
		if po.Reconciliation == "completed" && po.inEffect() {
			ids = append(ids, po.ID)
		}
	}
	type payoutLink struct{ transaction, payout string }
	links, err := forEach(ctx, ids, func(ctx context.Context, id string) (all []payoutLink, err error) {
		items, err := listCreated[*balanceTransaction](ctx, p, transactionsPath, url.Values{"payout": {id}}, month)
		for _, t := range items {
			all = append(all, payoutLink{t.ID, id})
		}
		return all, err
	})
	payoutIDs := map[string]string{}
	for _, c := range links {
		payoutIDs[c.transaction] = c.payout
	}
	return payoutIDs, err
}

// lineOf takes the refund or dispute that is the transaction's source, if it has one.
func lineOf(t *balanceTransaction, source *reversal, payoutID string) (reconcile.BalanceLine, error) {
	currency, err := reconcile.ParseCurrency(t.Currency)
	if err != nil {
		return reconcile.BalanceLine{}, fmt.Errorf("currency %q: %w", t.Currency, err)
	}
	l := reconcile.BalanceLine{
		ID: t.ID, Type: cmp.Or(lineTypes[t.Category], reconcile.AdjustmentLine), At: unixTime(t.Created),
		Currency: currency, Gross: amount(t.Amount, currency), Fee: amount(t.Fee, currency), PayoutID: payoutID,
	}
	switch {
	case l.Type == reconcile.PayoutLine:
		l.PayoutID = t.Source.ID
	case isCharge(t.Source.ID):
		l.PaymentID = t.Source.ID
	case source != nil:
		l.PaymentID = cmp.Or(source.Intent, source.Charge)
		if charged, err := reconcile.ParseCurrency(source.Currency); err == nil && !strings.EqualFold(source.Currency, t.Currency) {
			l.Charged = reconcile.Money{Currency: charged, Amount: amount(source.Amount, charged)}
		}
		if t.Amount < 0 {
			l.Charged.Amount = l.Charged.Amount.Neg()
		}
	}
	return l, nil
}

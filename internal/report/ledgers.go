package report

import (
	"cmp"
	"time"

	"payrecon/reconcile"
)

type payoutJSON struct {
	PayoutID string             `json:"payout_id"`
	Provider string             `json:"provider"`
	Status   reconcile.Status   `json:"status"`
	PaidAt   *string            `json:"paid_at"`
	Currency reconcile.Currency `json:"currency"`
	Amount   string             `json:"amount"`
	Items    *breakdownJSON     `json:"items"`
	Proof    string             `json:"proof"`
	Link     string             `json:"link"`
	// Received has the bank's lines, and Booked the books' sum in each currency.
	Received []receiptJSON `json:"received"`
	Booked   []bookedJSON  `json:"booked"`
}

type receiptJSON struct {
	Bank     string             `json:"bank"`
	LineID   string             `json:"line_id"`
	BookedAt *string            `json:"booked_at"`
	Currency reconcile.Currency `json:"currency"`
	Amount   string             `json:"amount"`
	Pending  bool               `json:"pending"`
	TiedBy   reconcile.Tie      `json:"tied_by"`
}

type bookedJSON struct {
	Currency reconcile.Currency `json:"currency"`
	Amount   string             `json:"amount"`
}

type breakdownJSON struct {
	Payments    string `json:"payments"`
	Refunds     string `json:"refunds"`
	Disputes    string `json:"disputes"`
	Adjustments string `json:"adjustments"`
	Gross       string `json:"gross"`
	Fees        string `json:"fees"`
	Net         string `json:"net"`
}

type carriageJSON struct {
	PaymentID string     `json:"payment_id"`
	Net       string     `json:"net"`
	Payout    payoutJSON `json:"payout"`
}

type entryJSON struct {
	PayoutID string             `json:"payout_id"`
	Currency reconcile.Currency `json:"currency"`
	Amount   string             `json:"amount"`
	PaidAt   *string            `json:"paid_at"`
}

// Proof says whether a payout's items add up to it.
func Proof(p *reconcile.Payout) string {
	switch {
	case p.Breakdown == nil:
		return "not itemized"
	case p.Derived:
		return "sum of its items"
	case p.Unproven().IsZero():
		return "balances"
	}
	return "does not balance"
}

func newPayoutJSON(p *reconcile.Payout, zone *time.Location) payoutJSON {
	money := p.Currency.Format
	payout := payoutJSON{p.ID, p.Provider, p.Status, timeJSON(p.PaidAt, zone), p.Currency, money(p.Amount), nil, Proof(p), p.Link, nil, nil}
	payout.Received = each(p.Received, func(r reconcile.Receipt) receiptJSON {
		return receiptJSON{r.Bank, r.LineID, timeJSON(r.BookedAt, zone), r.Currency, r.Currency.Format(r.Amount), r.Pending, r.TiedBy}
	})
	payout.Booked = each(p.Booked, func(m reconcile.Money) bookedJSON { return bookedJSON{m.Currency, m.Currency.Format(m.Amount)} })
	if b := p.Breakdown; b != nil {
		payout.Items = &breakdownJSON{money(b.Payments), money(b.Refunds), money(b.Disputes), money(b.Adjustments), money(b.Gross()), money(b.Fees), money(b.Net())}
	}
	return payout
}

// addLedgers fills in what a group has of subscriptions and payouts.
func (g *groupJSON) addLedgers(d *reconcile.Dossier, zone *time.Location) {
	g.Topic = cmp.Or(d.Topic, reconcile.OrderTopic)
	g.Access = d.Access
	g.Subscription = d.Subscription
	g.CarriedBy = each(d.Carried, func(c reconcile.Carriage) carriageJSON {
		return carriageJSON{c.PaymentID, c.Payout.Currency.Format(c.Net), newPayoutJSON(&c.Payout, zone)}
	})
	g.Entries = each(d.Entries, func(e reconcile.Entry) entryJSON {
		return entryJSON{e.ID, e.Currency, e.Currency.Format(e.Amount), timeJSON(e.PaidAt, zone)}
	})
	if d.Payout != nil {
		g.Payout = new(newPayoutJSON(d.Payout, zone))
	}
}

// payouts lists the newest.
func (p *textPage) payouts(payouts []reconcile.Payout, zone *time.Location) {
	if len(payouts) == 0 {
		return
	}
	rows := [][]string{{"Date", "Provider", "Payout", "Status", "Gross", "Fees", "Net", "Paid out", "Received", "Booked", "Proof"}}
	older := max(len(payouts)-maxListed, 0)
	for _, payout := range payouts[older:] {
		var gross, fees, net string
		if b, money := payout.Breakdown, payout.Currency.Format; b != nil {
			gross = money(b.Gross())
			fees = money(b.Fees)
			net = money(b.Net())
		}
		rows = append(rows, []string{
			payout.PaidAt.In(zone).Format(time.DateOnly), payout.Provider, clipID(payout.ID), payout.Status.String(),
			gross, fees, net, moneyText(payout.Currency, payout.Amount, ""), sumsText(payout.Arrived()), sumsText(payout.Booked), Proof(&payout),
		})
	}
	lines := columns(rows)
	if older > 0 {
		lines = append(lines, "and "+Number(older)+" earlier; --format json lists them all")
	}
	p.list("Payouts", lines)
}

// LedgerSides sets the shop's side of a subscription or a payout beside the provider's, as rows of a label and two texts.
func LedgerSides(s reconcile.Sides, zone *time.Location) [][]string {
	if s.Access == nil && s.Subscription == nil {
		books, provider := [3]string{"no entry"}, [3]string{"no payout"}
		var booked reconcile.Sums
		for _, e := range s.Entries {
			booked.Add(e.Currency, e.Amount)
			books = [3]string{Count(len(s.Entries), "line") + " booked", sumsText(booked), timeText(e.PaidAt, zone)}
		}
		if p := s.Payout; p != nil {
			provider = [3]string{statusText(p.Status, p.RawStatus), moneyText(p.Currency, p.Amount, ""), timeText(p.PaidAt, zone)}
		}
		rows := [][]string{{"Status", books[0], provider[0]}, {"Amount", books[1], provider[1]}, {"Paid", books[2], provider[2]}}
		if p := s.Payout; p != nil && p.Breakdown != nil {
			rows = append(rows, []string{"Gross", "", moneyText(p.Currency, p.Breakdown.Gross(), "")}, []string{"Fees", "", moneyText(p.Currency, p.Breakdown.Fees, "")})
		}
		return append(rows, bankRows(s, zone)...)
	}
	shop, provider := [3]string{"no subscription"}, [3]string{"no subscription"}
	if a := s.Access; a != nil {
		shop = [3]string{a.RawStatus, cmp.Or(timeText(a.Until, zone), "no access"), a.CustomerID}
	}
	if sub := s.Subscription; sub != nil {
		provider = [3]string{sub.RawStatus, cmp.Or(timeText(sub.CoveredUntil(), zone), "nothing paid"), sub.CustomerID}
	}
	return [][]string{{"Status", shop[0], provider[0]}, {"Until", shop[1], provider[1]}, {"Customer", shop[2], provider[2]}}
}

// bankRows put the bank's lines on the shop's side.
func bankRows(s reconcile.Sides, zone *time.Location) (rows [][]string) {
	label, receipts := "Deposit", s.Deposits
	if s.Payout != nil && len(s.Payout.Received) > 0 {
		label, receipts = "Received", s.Payout.Received
	}
	for _, r := range receipts[:min(len(receipts), maxListed)] {
		rows = append(rows, []string{label, Join(", ", moneyText(r.Currency, r.Amount, ""), r.BookedAt.In(zone).Format(time.DateOnly), clipID(r.LineID)), ""})
	}
	return rows
}

// arrivalText is such as "arrived in line B7", or blank.
func arrivalText(p *reconcile.Payout) string {
	if len(p.Received) == 0 {
		return ""
	}
	return "arrived in line " + clipID(p.Received[0].LineID)
}

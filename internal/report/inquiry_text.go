package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"payrecon/reconcile"
)

const secondLayout = "2006-01-02 15:04:05 MST"

// InquiryText answers support's question about one key: the verdict, both sides and a timeline.
func InquiryText(w io.Writer, q *reconcile.Inquiry, zone *time.Location) error {
	var p textPage
	if mode := TestMode(&q.Report); mode != "" {
		p.line(mode)
	}
	if headline := InquiryHeadline(q); headline != "" {
		p.line(headline)
	}
	p.problems(q.Problems)
	p.list("Where else to look", sentences(q.Doubts))
	p.candidates(q, zone)
	for i := range q.Groups {
		if p.Len() > 0 {
			p.line("")
		}
		p.dossier(q, &q.Groups[i], zone)
	}
	p.list("Incidents", sentences(q.Incidents))
	p.list("Notes", sentences(q.Notes))
	if q.DryRun {
		p.heading("Dry run: nothing was sent or changed.")
	}
	_, err := p.WriteTo(w)
	return err
}

func (p *textPage) candidates(q *reconcile.Inquiry, zone *time.Location) {
	rows := each(q.Candidates, func(c reconcile.Candidate) []string {
		return []string{clipID(c.Key), CandidateKind(c), c.Price.String(), c.Status.String(), timeText(c.CreatedAt, zone)}
	})
	for _, line := range columns(rows) {
		p.line("  " + line)
	}
	if q.LeftOut > 0 {
		p.line("  and " + Number(q.LeftOut) + " older")
	}
}

// SidesKnown reports whether an empty side really has no records, as opposed to not having been read.
func SidesKnown(q *reconcile.Inquiry, d *reconcile.Dossier) bool {
	return q.Complete() && d.Standing != reconcile.Unchecked && len(d.UnseenAt) == 0
}

func (p *textPage) dossier(q *reconcile.Inquiry, d *reconcile.Dossier, zone *time.Location) {
	p.line(DossierName(q, d) + ": " + Label(d.Standing))
	p.field("", d.Summary)
	p.line("")
	for _, reply := range Replies(d) {
		p.field(fmt.Sprintf("  %-18s", reply.Question), Label(reply.Reply))
	}
	p.field("  Paid out in       ", strings.Join(Cut(d.Carried, maxListed, func(c reconcile.Carriage) string {
		return clipID(c.Payout.ID) + " (" + moneyText(c.Payout.Currency, c.Net, "") + " after fees, " + Join(", ", c.Payout.Status.String(), arrivalText(&c.Payout)) + ")"
	}), ", "))
	p.field("  Providers hold    ", sumsText(d.Held))
	p.field("  Who acts next     ", Join(": ", WhoActs(d), d.NextStep))
	for _, b := range d.Buyers {
		p.field("  Buyer             ", Join(" · ", b.Name, b.Email, b.URL))
	}
	p.list("Not settled because", sentences(d.Doubts))

	p.line("")
	for _, line := range columns(sides(d, SidesKnown(q, d), zone)) {
		p.line("  " + line)
	}
	if d.Payout != nil {
		p.payouts([]reconcile.Payout{*d.Payout}, zone)
		p.list("It carried", itemsText(d))
	}
	var timeline [][]string
	for _, m := range d.Timeline {
		timeline = append(timeline, []string{timeText(m.When(), zone), clipID(m.Source), sentence(m.What)})
	}
	p.list("Timeline", columns(timeline))

	if f := d.Finding; f != nil {
		p.heading("Finding")
		p.line("  " + Join(" · ", Brief(f), cmp.Or(Progress(f), string(f.Outcome))))
		if !strings.HasPrefix(d.Summary, f.Explanation) && f.Outcome != reconcile.Fixed {
			p.field("  ", f.Explanation)
		}
		p.field("  Rule: ", f.Rule+" ("+Join(", ", Label(f.Action), string(f.Severity))+")")
		p.field("  ", f.Link)
	}
}

// side is an order or a payment, as a column of the comparison.
type side [len(sideLabels)]string

var sideLabels = [...]string{"Order", "Payment", "Provider", "Status", "Amount", "Collected", "Refunded", "Disputes", "Customer", "Created", "Changed", "Unreadable"}

// sides sets each order beside a payment. A side without records says whether that is known for sure.
func sides(d *reconcile.Dossier, checked bool, zone *time.Location) [][]string {
	rows := [][]string{{"", "Shop", "Provider"}}
	if d.ID != "" {
		return append(rows, LedgerSides(d.Sides, zone)...)
	}
	noOrder, noPayment := "no order", "no payment"
	if !checked {
		noOrder, noPayment = "could not check", "could not check"
	}
	pairs := max(len(d.Orders), len(d.Payments), 1)
	for i := range min(pairs, maxListed) {
		var shop, provider side
		if i < len(d.Orders) {
			shop = orderSide(&d.Orders[i], zone)
		} else if i == 0 {
			shop[0] = noOrder
		}
		if i < len(d.Payments) {
			provider = paymentSide(&d.Payments[i], zone)
		} else if i == 0 {
			provider[0] = noPayment
		}
		if i > 0 {
			rows = append(rows, nil)
		}
		for n, label := range sideLabels {
			if shop[n] != "" || provider[n] != "" {
				rows = append(rows, []string{label, clipID(shop[n]), clipID(provider[n])})
			}
		}
	}
	if pairs > maxListed {
		left := func(n int, noun string) string { return Count(max(n-maxListed, 0), "more "+noun) }
		rows = append(rows, nil, []string{"Not shown", left(len(d.Orders), "order"), left(len(d.Payments), "payment")})
	}
	return rows
}

func orderSide(o *reconcile.Order, zone *time.Location) side {
	return side{
		o.ID, o.PaymentID, o.Provider, statusText(o.Status, o.RawStatus),
		moneyText(o.Currency, o.Amount, o.Invalid), moneyText(o.Currency, o.Collected(), o.Invalid), moneyText(o.Currency, o.PaidBack(), o.Invalid),
		"", o.CustomerID, timeText(o.CreatedAt, zone), timeText(o.UpdatedAt, zone), o.Invalid,
	}
}

func paymentSide(p *reconcile.Payment, zone *time.Location) side {
	collected := moneyText(p.Currency, p.Captured, p.Invalid)
	if p.Unmeasured {
		collected = "amount unknown"
	}
	disputes := Cut(p.Disputes, len(p.Disputes), func(d reconcile.Dispute) string {
		stated := d.Money(p.Currency)
		return moneyText(stated.Currency, stated.Amount, "") + " " + d.Outcome()
	})
	return side{
		p.OrderRef, p.ID, Join(", ", p.Provider, p.Method), statusText(p.Status, p.RawStatus),
		moneyText(p.Currency, p.Amount, p.Invalid), collected, moneyText(p.Currency, p.Refunded, p.Invalid),
		strings.Join(disputes, ", "), p.CustomerID, timeText(p.CreatedAt, zone), timeText(p.ChangedAt, zone), p.Invalid,
	}
}

func statusText(status reconcile.Status, raw string) string {
	if raw == "" || raw == status.String() {
		return status.String()
	}
	return raw + " (" + status.String() + ")"
}

// moneyText leaves out the zeros of an invalid record, which mean "not known".
func moneyText(c reconcile.Currency, a reconcile.Amount, invalid string) string {
	if invalid != "" && a.IsZero() {
		return ""
	}
	return reconcile.Money{Currency: c, Amount: a}.String()
}

func timeText(t time.Time, zone *time.Location) string {
	if t.IsZero() {
		return ""
	}
	return t.In(zone).Format(secondLayout)
}

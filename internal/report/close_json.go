package report

import (
	"io"
	"time"

	"payrecon/reconcile"
)

type closeJSON struct {
	Month       string                 `json:"month"`
	Ref         string                 `json:"ref"`
	PreparedBy  string                 `json:"prepared_by"`
	PreparedAt  *string                `json:"prepared_at"`
	ApprovedBy  string                 `json:"approved_by"`
	ApprovedAt  *string                `json:"approved_at"`
	CheckedAt   *string                `json:"checked_at"`
	Nets        []closeLineJSON        `json:"nets"`
	Figures     []closeLineJSON        `json:"figures"`
	Adjustments []adjustmentJSON       `json:"adjustments"`
	Lacks       []string               `json:"lacks"`
	Balances    []balanceJSON          `json:"balances"`
	Latest      []balanceJSON          `json:"adjusted_balances"`
	Ties        []tieJSON              `json:"ties"`
	PayoutCases []reconcile.PayoutCase `json:"payout_cases"`
}

type closeLineJSON struct {
	Currency    reconcile.Currency `json:"currency"`
	Provider    string             `json:"provider"`
	Line        reconcile.Line     `json:"line"`
	Records     int                `json:"records"`
	Frozen      string             `json:"frozen"`
	Adjustments string             `json:"adjustments"`
	Adjusted    string             `json:"adjusted"`
}

type adjustmentJSON struct {
	moneyJSON
	Provider string         `json:"provider"`
	Line     reconcile.Line `json:"line"`
	ID       string         `json:"id"`
	FoundAt  *string        `json:"found_at"`
	FoundBy  string         `json:"found_by"`
}

func newCloseJSON(c *reconcile.Close, zone *time.Location) *closeJSON {
	line := func(l CloseLine) closeLineJSON {
		format := l.Currency.Format
		return closeLineJSON{l.Currency, l.Provider, l.Line, l.Records, format(l.Amount), format(l.Adjustments), format(l.Adjusted())}
	}
	return &closeJSON{
		c.Month, c.Ref(), c.Prepared.By, timeJSON(c.Prepared.At, zone), c.Approved.By, timeJSON(c.Approved.At, zone), timeJSON(c.CheckedAt, zone),
		each(CloseNets(c), line), each(closeLines(c), line), each(c.Adjustments, func(a reconcile.Adjustment) adjustmentJSON {
			return adjustmentJSON{newMoneyJSON(a.Money), a.Provider, a.Line, a.ID, timeJSON(a.Found.At, zone), a.Found.By}
		}),
		append([]string{}, CloseLacks(c)...),
		each(c.Balances, newBalanceJSON), each(c.Latest, newBalanceJSON), each(c.Ties, newTieJSON), orEmpty(c.PayoutCases),
	}
}

func ClosesJSON(w io.Writer, closes []*reconcile.Close, zone *time.Location) error {
	return writeIndented(w, each(closes, func(c *reconcile.Close) *closeJSON { return newCloseJSON(c, zone) }))
}

func ClosesText(w io.Writer, closes []*reconcile.Close, zone *time.Location) error {
	var p textPage
	for _, c := range closes {
		nets := each(CloseNets(c), func(l CloseLine) reconcile.Money { return reconcile.Money{Currency: l.Currency, Amount: l.Amount} })
		p.line(Join(" · ", c.Ref(), sumsText(nets), Count(len(c.Adjustments), "adjustment"), CloseStatus(c, zone)))
	}
	if len(closes) == 0 {
		p.line("No month is closed yet. Prepare one with: payrecon close last")
	}
	_, err := p.WriteTo(w)
	return err
}

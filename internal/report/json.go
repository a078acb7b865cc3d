package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"time"
	"unicode"
	"unicode/utf8"

	"payrecon/reconcile"
)

// runJSON is a report without its lists of findings, which are streamed.
type runJSON struct {
	RunID      string              `json:"run_id"`
	Complete   bool                `json:"complete"`
	DryRun     bool                `json:"dry_run"`
	FirstRun   bool                `json:"first_run"`
	TestMode   []string            `json:"test_mode"`
	Window     reconcile.Window    `json:"window"`
	StartedAt  *string             `json:"started_at"`
	DurationMS int64               `json:"duration_ms"`
	Problems   []reconcile.Problem `json:"problems"`
	Unread     []string            `json:"unread"`
	Incidents  []string            `json:"incidents"`
	Notes      []string            `json:"notes"`
	Counts     reconcile.Counts    `json:"counts"`
	Changes    reconcile.Changes   `json:"changes"`
	AtRisk     []moneyJSON         `json:"at_risk"`
	Totals     []totalJSON         `json:"totals"`
	Payouts    []payoutJSON        `json:"payouts"`
	CaseFlow   *flowJSON           `json:"case_flow,omitempty"`
}

type flowJSON struct {
	*reconcile.CaseFlow
	Balances bool `json:"balances"`
}

// storedJSON is the head of a document from the store.
type storedJSON struct {
	Close *closeJSON `json:"close,omitempty"`
	runJSON
	AsOf     *string             `json:"as_of"`
	Runs     []pastRunJSON       `json:"runs,omitempty"`
	Coverage []reconcile.Covered `json:"coverage"`
	Evidence *reconcile.Basis    `json:"evidence"`
}

type pastRunJSON struct {
	RunID       string            `json:"run_id"`
	Complete    bool              `json:"complete"`
	Window      reconcile.Window  `json:"window"`
	Changes     reconcile.Changes `json:"changes"`
	NewSettings bool              `json:"new_settings"`
}

type moneyJSON struct {
	Currency reconcile.Currency `json:"currency"`
	Amount   string             `json:"amount"`
}

type totalJSON struct {
	Currency    reconcile.Currency         `json:"currency"`
	ProviderNet string                     `json:"provider_net"`
	OrdersNet   string                     `json:"orders_net"`
	Explained   map[reconcile.Cause]string `json:"explained"`
	Unexplained string                     `json:"unexplained"`
}

type findingJSON struct {
	Case             string             `json:"case"`
	Kind             reconcile.Kind     `json:"kind"`
	Topic            reconcile.Topic    `json:"topic"`
	Rule             string             `json:"rule"`
	Action           reconcile.Action   `json:"action"`
	Severity         reconcile.Severity `json:"severity"`
	Teams            []string           `json:"teams"`
	Outcome          reconcile.Outcome  `json:"outcome"`
	New              bool               `json:"new"`
	Provider         string             `json:"provider"`
	OrderID          string             `json:"order_id"`
	OrderIDs         []string           `json:"order_ids"`
	PaymentIDs       []string           `json:"payment_ids"`
	Currency         reconcile.Currency `json:"currency"`
	Difference       *string            `json:"difference"`
	OtherDifferences []moneyJSON        `json:"other_differences"`
	AtRisk           string             `json:"at_risk"`
	Explanation      string             `json:"explanation"`
	NextStep         string             `json:"next_step"`
	Link             string             `json:"link"`
	OpenedAt         *string            `json:"opened_at"`
	Assignee         string             `json:"assignee,omitempty"`
	Acceptance       string             `json:"acceptance,omitempty"`
}

// JSON writes the report as one document, with a line for each finding.
func JSON(w io.Writer, r *reconcile.Report, zone *time.Location) error {
	return DocumentJSON(w, Of(r, zone))
}

func DocumentJSON(w io.Writer, d *Document) error {
	sums, err := d.totalCases()
	if err != nil {
		return err
	}
	run := newRunJSON(d.Report, sums, d.Zone)
	if !d.Stored {
		return writeDocument(w, run, d)
	}
	head := storedJSON{runJSON: run, AsOf: timeJSON(d.AsOf, d.Zone), Coverage: orEmpty(d.Report.Coverage), Evidence: d.Report.Basis}
	head.Runs = each(d.Runs, func(p PastRun) pastRunJSON {
		return pastRunJSON{p.Report.RunID, p.Report.Complete(), p.Report.Window, p.Changes, p.NewBasis}
	})
	if d.Close != nil {
		head.Close = newCloseJSON(d.Close, d.Zone)
	}
	return writeDocument(w, head, d)
}

func writeDocument[Head runJSON | storedJSON | inquiryJSON](w io.Writer, head Head, d *Document) error {
	encoded, err := json.MarshalIndent(head, "", "  ")
	if err != nil {
		return err
	}
	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	_, _ = out.Write(escapeInvisible(bytes.TrimSuffix(encoded, []byte("\n}"))))
	err = errors.Join(writeList(out, "findings", d, "", reconcile.EventFixed), writeList(out, "cleared", d, reconcile.EventCleared))
	if err == nil && d.Stored {
		err = writeList(out, "accepted", d, reconcile.EventAccepted)
	}
	if err != nil {
		return err
	}
	_, _ = out.WriteString("\n}\n")
	return out.Flush()
}

// writeList encodes a few batches of findings at once, and writes them in order.
func writeList(out *bufio.Writer, name string, d *Document, endings ...reconcile.EventType) error {
	const batchSize, batchesAtOnce = 256, 4
	var (
		batch   []findingJSON
		pending []chan []byte
		end     = "]"
	)
	flush := func(leave int) {
		if len(batch) > 0 {
			encoded := make(chan []byte, 1)
			go func(batch []findingJSON) { encoded <- encodeLines(batch) }(batch)
			batch = make([]findingJSON, 0, batchSize)
			pending = append(pending, encoded)
		}
		for ; len(pending) > leave; pending = pending[1:] {
			lines := <-pending[0]
			if end == "]" {
				lines = lines[len(","):]
				end = "\n  ]"
			}
			_, _ = out.Write(lines)
		}
	}
	_, _ = out.WriteString(",\n  \"" + name + "\": [")
	err := d.each(func(row Row) error {
		finding := newFindingJSON(row.Finding, d.Zone)
		finding.Assignee, finding.Acceptance = row.Assignee, row.Acceptance
		batch = append(batch, finding)
		if len(batch) == batchSize {
			flush(batchesAtOnce)
		}
		return nil
	}, endings...)
	flush(0)
	_, _ = out.WriteString(end)
	return err
}

// encodeLines starts each finding with a comma and a new line.
func encodeLines(findings []findingJSON) []byte {
	var line bytes.Buffer
	encoder, lines := json.NewEncoder(&line), make([]byte, 0, 640*len(findings))
	for i := range findings {
		line.Reset()
		_ = encoder.Encode(&findings[i]) // it holds only text and booleans
		lines = append(append(lines, ",\n    "...), escapeInvisible(line.Bytes()[:line.Len()-len("\n")])...)
	}
	return lines
}

// escapeInvisible escapes the control and bidi characters that encoding/json lets through. The values stay the same.
func escapeInvisible(encoded []byte) []byte {
	if printableASCII(encoded) {
		return encoded
	}
	escaped := make([]byte, 0, len(encoded))
	for _, r := range string(encoded) {
		if r == '\n' || unicode.IsGraphic(r) {
			escaped = utf8.AppendRune(escaped, r)
		} else {
			escaped = appendEscape(escaped, r)
		}
	}
	return escaped
}

func newRunJSON(r *reconcile.Report, sums *caseTotals, zone *time.Location) runJSON {
	var flow *flowJSON
	if r.Flow != nil {
		flow = &flowJSON{r.Flow, r.Flow.Unexplained() == 0}
	}
	return runJSON{
		CaseFlow: flow,
		RunID:    r.RunID, Complete: r.Complete(), DryRun: r.DryRun, FirstRun: r.FirstRun, TestMode: orEmpty(r.TestMode), Unread: orEmpty(r.Unread),
		Window:    reconcile.Window{From: r.Window.From.In(zone), To: r.Window.To.In(zone)},
		StartedAt: timeJSON(r.StartedAt, zone), DurationMS: r.Duration.Milliseconds(),
		Problems: orEmpty(r.Problems), Incidents: orEmpty(r.Incidents), Notes: orEmpty(r.Notes),
		Counts: r.Counts, Changes: sums.changes, AtRisk: each(sums.atRisk(), newMoneyJSON), Totals: each(r.Totals, newTotalJSON),
		Payouts: each(r.Payouts, func(p reconcile.Payout) payoutJSON { return newPayoutJSON(&p, zone) }),
	}
}

func newMoneyJSON(m reconcile.Money) moneyJSON {
	return moneyJSON{m.Currency, m.Currency.Format(m.Amount)}
}

func newTotalJSON(t reconcile.Total) totalJSON {
	money := t.Currency.Format
	explained := make(map[reconcile.Cause]string, len(t.Explained))
	for cause, amount := range t.Explained {
		explained[cause] = money(amount)
	}
	return totalJSON{t.Currency, money(t.ProviderNet), money(t.OrdersNet), explained, money(t.Unexplained)}
}

func newFindingJSON(f *reconcile.Finding, zone *time.Location) findingJSON {
	return findingJSON{
		Case: f.Case, Kind: f.Kind, Topic: f.Topic(), Rule: f.Rule, Action: f.Action, Severity: f.Severity, Teams: orEmpty(f.Teams),
		Outcome: f.Outcome, New: f.New, Provider: f.Provider,
		OrderID: f.OrderID(), OrderIDs: orEmpty(f.OrderIDs), PaymentIDs: orEmpty(f.PaymentIDs),
		Currency: f.Currency, Difference: optionalAmountJSON(f.Currency, f.Difference, f.Unmeasured),
		OtherDifferences: each(f.Elsewhere, newMoneyJSON), AtRisk: atRisk(f),
		Explanation: f.Explanation, NextStep: f.NextStep, Link: f.Link, OpenedAt: timeJSON(f.OpenedAt, zone),
	}
}

// atRisk is zero once a finding is fixed, so that the findings add up to the report's sums.
func atRisk(f *reconcile.Finding) string {
	if f.Outcome == reconcile.Fixed {
		return f.Currency.Format(reconcile.Amount{})
	}
	return f.Currency.Format(f.AtRisk)
}

func optionalAmountJSON(c reconcile.Currency, a reconcile.Amount, unmeasured bool) *string {
	if unmeasured {
		return nil
	}
	return new(c.Format(a))
}

func timeJSON(t time.Time, zone *time.Location) *string {
	if t.IsZero() {
		return nil
	}
	return new(t.In(zone).Format(time.RFC3339))
}

// each converts a list. Like orEmpty it never returns nil, which JSON would write as null.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

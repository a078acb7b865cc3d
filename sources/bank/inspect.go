package bank

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/statement"
)

// Likeness is how much a file looks like a bank's.
type Likeness int

const (
	Unlike Likeness = iota
	// Possible is a table of dates, amounts and texts, which a provider's export may also be.
	Possible
	// Likely is a table with a column that is typical of banks, such as a balance.
	Likely
	// Certain is a format that only banks use.
	Certain
)

// Recognize goes by the file's first statement or header.
func Recognize(file *statement.File, settings *Settings) Likeness {
	r, err := settings.reader()
	if err != nil {
		return Unlike
	}
	likeness, errDone := Unlike, errors.New("recognized")
	isHeader := func(cells []string) bool {
		h := locate(cells, r.columns)
		typical := h.has(fieldBalance) || h.has(fieldCounterpartyAccount) || h.has(fieldCreditorRef) || h.has(fieldDirection) || h.has(fieldCredit) && h.has(fieldDebit)
		switch {
		case typical && len(h.missing) <= 1:
			likeness = Likely
		case len(h.missing) == 0:
			likeness = max(likeness, Possible)
		}
		return len(h.missing) == 0
	}
	// A file that cannot be unpacked is no bank's in particular, and any reader will say why.
	_ = r.parts.Unpack(file, mayBeStatement, func(part statement.Part) error {
		var text string
		if !part.IsSheet() {
			if text, err = part.Text(maxDocument, declaredEncoding); err != nil {
				return err
			}
		}
		if parserFor(text) != nil {
			likeness = Certain
			return errDone
		}
		return part.ReadTable(text, isHeader, func(t *statement.Table) error {
			for range maxRowsAboveHeader + 1 {
				cells, err := t.Next()
				if err != nil {
					break
				}
				if isHeader(cells) {
					return errDone
				}
			}
			return nil
		})
	})
	return likeness
}

// Inspection is what a bank's file is, and how it would be read. Its rows are the entries, each batch counting as its parts.
type Inspection struct {
	statement.Inspection
	Statements, Pending, Reversals int
	// Balanced is false if any statement's balances disagree with its entries, and otherwise nil if any has none.
	Balanced *bool
}

var formatTitles = [...]string{
	camt053: "a bank statement", mt940: "a bank statement", camt052: "a bank's account report", camt054: "a bank's notification",
	ofx: "a bank statement", table: "a table of a bank account's lines",
}

// Inspect reads one file as a provider with these settings would.
func Inspect(ctx context.Context, file statement.File, settings Settings) (*Inspection, error) {
	found, err := inspect(ctx, file, &settings)
	if !errors.Is(err, errNoCurrency) {
		return found, err
	}
	// Any currency with two decimals and the sign $ reads the amounts.
	settings.Currency = "USD"
	if found, err = inspect(ctx, file, &settings); err != nil {
		return nil, err
	}
	for i := range found.Totals {
		found.Totals[i].Currency = ""
	}
	found.Settings["currency"] = ""
	found.Notes = append(found.Notes, "the file does not say in which currency it is, so the entry must")
	return found, nil
}

func inspect(ctx context.Context, file statement.File, settings *Settings) (*Inspection, error) {
	p, err := settings.open(sources.Env{}, func(context.Context) ([]statement.File, error) { return []statement.File{file}, nil })
	if err != nil {
		return nil, err
	}
	a, err := p.openArchive(ctx, nil)
	if err != nil {
		return nil, err
	}
	lines, err := a.lines(ctx, setOf(slices.Collect(maps.Keys(a.filesOn))), func(*line) bool { return true })
	if err != nil {
		return nil, err
	}
	found := describe(a.files[0].fileContents)
	found.count(lines, p)
	for _, l := range linkStatements(a.statements) {
		if l.broken {
			found.Notes = append(found.Notes, l.complaint())
		}
	}
	return found, nil
}

func describe(contents fileContents) *Inspection {
	first := contents.statements[0]
	found := &Inspection{Statements: len(contents.statements), Balanced: new(true), Inspection: statement.Inspection{
		Format: formatNames[first.Format], Title: formatTitles[first.Format], Columns: map[string]string{}, Settings: map[string]string{},
		Totals: []statement.Total{}, Skipped: []statement.Count{}, Invalid: []statement.Count{}, Notes: []string{}, Unread: []string{},
	}}
	zeros := 0
	for _, s := range contents.statements {
		found.Notes = append(found.Notes, s.Notes...)
		if s.Fault != "" {
			found.Balanced = new(false)
			found.Notes = append(found.Notes, fmt.Sprintf("%s does not add up: %s", s.Place, s.Fault))
		} else if !s.Proved && found.Balanced != nil && *found.Balanced {
			found.Balanced = nil
		}
		for i := range s.entries {
			found.Rows += len(s.entries[i].split())
			if s.entries[i].amount.IsZero() {
				zeros++
			}
		}
	}
	found.Notes = slices.Compact(found.Notes)
	if zeros > 0 {
		found.Skipped = append(found.Skipped, statement.Count{What: "with an amount of zero", Count: zeros})
	}
	if t := contents.table; t != nil {
		if t.isSheet && first.Format == table {
			found.Format = "xlsx"
		}
		unread := slices.Clone(t.header.names)
		for f, columns := range t.header.columns {
			var names []string
			for _, column := range columns {
				names = append(names, t.header.names[column])
				unread[column] = ""
			}
			found.Columns[string(f)] = strings.Join(names, " + ")
		}
		found.Unread = slices.DeleteFunc(unread, func(name string) bool { return name == "" })
		// A later file of only a month's first days could not show the order of its dates.
		if t.dateOrder != "" {
			found.Settings["date_order"] = string(t.dateOrder)
		}
	}
	return found
}

// count sums the booked lines.
func (i *Inspection) count(lines []*line, p *Provider) {
	totals := map[reconcile.Currency]statement.Total{}
	for _, l := range lines {
		e := l.best()
		i.To = e.day.start(p.reader.parts.Location())
		i.From = cmp.Or(i.From, i.To)
		if e.pending {
			i.Pending++
			continue
		}
		if e.reversal {
			i.Reversals++
		}
		total := totals[e.currency]
		total.Currency = e.currency
		if e.amount.Negative() {
			total.Debits = total.Debits.Sub(e.amount)
		} else {
			total.Credits = total.Credits.Add(e.amount)
		}
		totals[e.currency] = total
	}
	for _, currency := range slices.Sorted(maps.Keys(totals)) {
		i.Totals = append(i.Totals, totals[currency])
	}
}

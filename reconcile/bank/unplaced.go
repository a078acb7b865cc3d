package bank

import (
	"context"
	"slices"
	"time"

	"payrecon/reconcile"
)

// Enquiry asks for the lines that are linked to no order and may be a certain one's.
type Enquiry struct {
	Order string
	// Suggested are the lines whose cases name the order.
	Suggested []reconcile.Keyed
	// Credits are the order's payments at the banks. Recalls asks for the debits that may have taken one back.
	Credits []reconcile.Keyed
	Recalls bool
	// Owed is what the buyer is to be sent back, if anything, of the money that came at PaidAt.
	Owed   reconcile.Money
	PaidAt time.Time
}

func (e *Enquiry) seeksDebits() bool {
	return e.Owed.Amount.Positive() || e.Recalls && len(e.Credits) > 0
}

// DebitCases has the state of each debit's case that is open or accepted.
type DebitCases map[reconcile.Keyed]reconcile.CaseState

// Unplaced answers by order. It knows the suggested lines, the debits of the open cases, and those that have been read.
func (r *Reading) Unplaced(ctx context.Context, enquiries []Enquiry, cases DebitCases) (map[string][]reconcile.UnplacedLine, error) {
	read, err := withSorted(ctx, r, Question{}, (*Sorted).unplacedDebits)
	if err != nil {
		return nil, err
	}
	unsorted, err := r.debitsInQuestion(ctx, enquiries, cases)
	if err != nil {
		return nil, err
	}
	var credits map[reconcile.Keyed]*line
	if len(read)+len(unsorted) > 0 {
		if credits, err = r.creditsInQuestion(ctx, enquiries); err != nil {
			return nil, err
		}
	}
	q, err := withSorted(ctx, r, Question{}, func(s *Sorted) (q Question) {
		debits := s.openDebitsOf(slices.Concat(read, unsorted), cases)
		for i := range enquiries {
			for _, key := range debits.candidates(&enquiries[i], credits) {
				q.LineIDs = append(q.LineIDs, key.ID)
			}
		}
		q.LineIDs = slices.Compact(slices.Sorted(slices.Values(q.LineIDs)))
		return q
	})
	if err != nil || len(q.LineIDs) == 0 {
		return nil, err
	}
	// A line may have seemed unplaced only because its own payment had not been read.
	return withSorted(ctx, r, q, func(s *Sorted) map[string][]reconcile.UnplacedLine {
		asked := only(s.linesIn(q), (*line).isUnplacedDebit)
		debits := s.openDebitsOf(asked, cases)
		byOrder := map[string][]reconcile.UnplacedLine{}
		for i := range enquiries {
			e := &enquiries[i]
			for _, key := range debits.candidates(e, credits) {
				if l := s.byID[key]; l != nil && l.needsPerson() {
					byOrder[e.Order] = append(byOrder[e.Order], reconcile.UnplacedLine{Keyed: key, Money: l.money(), Debit: !l.credit()})
				}
			}
		}
		return byOrder
	})
}

func (l *line) needsPerson() bool {
	return (l.role == unplaced || l.role == withheld) && (!l.credit() || l.notRefunded().Positive())
}

func (l *line) isUnplacedDebit() bool { return !l.credit() && l.needsPerson() }

func (s *Sorted) unplacedDebits() []*line { return only(s.lines, (*line).isUnplacedDebit) }

// debitsInQuestion are those of the open cases. Before a look-up advises a refund, they are also the latest refunds, which no run may have seen yet.
func (r *Reading) debitsInQuestion(ctx context.Context, enquiries []Enquiry, cases DebitCases) ([]*line, error) {
	if !slices.ContainsFunc(enquiries, func(e Enquiry) bool { return e.seeksDebits() }) {
		return nil, nil
	}
	var open []string
	for key, state := range cases {
		if state == reconcile.CaseOpen {
			open = append(open, key.ID)
		}
	}
	debits, err := r.unsortedLines(ctx, reconcile.BankQuery{IDs: open})
	if err != nil || r.Request != nil || !slices.ContainsFunc(enquiries, func(e Enquiry) bool { return e.Owed.Amount.Positive() }) {
		return debits, err
	}
	var days []reconcile.Window
	for _, s := range r.Statements(ctx).readable() {
		days = append(days, reconcile.Window{From: s.booked.To.Add(-recently), To: s.booked.To})
	}
	latest, err := r.unsortedLines(ctx, reconcile.BankQuery{Spans: days})
	return append(debits, only(latest, func(l *line) bool { return l.Amount.Negative() && l.saysRefund() })...), err
}

// creditsInQuestion reads them, since a run may know a case's payments only from its evidence.
func (r *Reading) creditsInQuestion(ctx context.Context, enquiries []Enquiry) (map[reconcile.Keyed]*line, error) {
	var ids []string
	for _, e := range enquiries {
		for _, key := range e.Credits {
			if e.seeksDebits() {
				ids = append(ids, key.ID)
			}
		}
	}
	lines, err := r.unsortedLines(ctx, reconcile.BankQuery{IDs: ids})
	credits := map[reconcile.Keyed]*line{}
	for _, l := range only(lines, (*line).credit) {
		credits[l.key()] = l
	}
	return credits, err
}

// unsortedLines all count as unplaced. They show which lines are worth sorting, which takes the weeks around each.
func (r *Reading) unsortedLines(ctx context.Context, query reconcile.BankQuery) (lines []*line, err error) {
	if len(query.IDs)+len(query.Spans)+len(query.DebitsOf) == 0 {
		return nil, nil
	}
	for _, s := range r.Statements(ctx).readable() {
		answer, err := s.source.FindLines(ctx, query)
		if err != nil {
			return nil, err
		}
		for i := range answer.Lines {
			lines = append(lines, &line{BankLine: &answer.Lines[i], statement: s, naming: &naming{}, doubts: &doubts{}})
		}
	}
	return lines, nil
}

// IsBank reports whether the provider of a name is one.
func (r *Reading) IsBank(name string) bool {
	return slices.ContainsFunc(r.Accounts, func(a reconcile.Account) bool { return a.Name == name && a.IsBank() })
}

package bank

import (
	"cmp"
	"slices"
	"sync"

	"payrecon/reconcile"
	"payrecon/reconcile/titles"
)

// Input is all that decides what the lines are.
type Input struct {
	Statements Statements
	Orders     *Orders
	Accounts   []reconcile.Account
	// Payouts are in order of time.
	Payouts           []reconcile.Payout
	PayoutsIncomplete bool
	Links             []reconcile.Link
}

// role is what a line is.
type role uint8

const (
	unplaced  role = iota // a credit that fits nothing, and so needs a person
	buyers                // a payment for orders, or a refund of one
	paidOut               // tied to a payout
	contested             // one of several that a payout could be
	deposit               // from or to a provider that shows payouts, and none of them
	untraced              // from a provider that shows no payouts
	withheld              // unplaced while some provider's payouts are not known
	other
)

type line struct {
	*reconcile.BankLine
	statement *Statement

	mentions []titles.Mention
	// orders are those that it pays or refunds.
	orders []int
	// place is its position among all lines.
	place int32
	role  role
	// named is set if it has the full number of one of its orders.
	named bool
	// suspect is set if something spoke against one of its orders, so that other orders and their lines had a say.
	suspect bool
	// betweenOwn is set if it moves money between two of the shop's accounts.
	betweenOwn bool
	// link is a person's.
	link *reconcile.Link

	// undoneBy is the line that reverses it, and refunds are those that paid it back. partOf leads back from each of them.
	undoneBy *line
	refunds  []*line
	partOf   *line

	// Few lines have either of these, and the others share an empty one. So they are replaced, and never changed.
	*naming
	*doubts
}

type naming struct {
	// senders are the providers that a line comes from, and hinted those that only its title names.
	senders, hinted []*reconcile.Account
}

type doubts struct {
	// doubt is why a line is left to a person, and mayRefund are the orders that a debit may be for.
	doubt     string
	mayRefund []int
	// rivals are the orders for whose sake a credit was unlinked.
	rivals []int
	// choices, if set, are the only orders to suggest for a credit, and advice is what a person does about it.
	choices []int
	advice  string
}

func (l *line) key() reconcile.Keyed { return reconcile.Keyed{Provider: l.statement.Bank, ID: l.ID} }
func (l *line) credit() bool         { return l.Amount.Positive() }

// money has no sign.
func (l *line) money() reconcile.Money {
	return reconcile.Money{Currency: l.Currency, Amount: l.Amount.Abs()}
}

// party is who sent or got the money. It is blank if the statement does not say.
func (l *line) party() string {
	return reconcile.FoldReference(cmp.Or(l.CounterpartyAccount, l.Counterparty))
}

// Sorted says what each line is. It is safe for concurrent use, while no orders are added.
type Sorted struct {
	Statements Statements
	// Ties has the payouts that some line is, or could be.
	Ties map[reconcile.Keyed]*Tied

	lines  []*line // the oldest first
	byID   map[reconcile.Keyed]*line
	orders *Orders
	names  providerNames
	// paidBy has the credits of each order, and refundedBy the debits that name it.
	paidBy, refundedBy map[int][]*line
	loose              looseDebits

	indexing sync.Once
	likeness likeness
	relating sync.Once
	kinship  kinship
}

// Sort reads nothing. Each step takes the lines that the steps before it have left.
func Sort(in Input) *Sorted {
	s := &Sorted{Statements: in.Statements, orders: in.Orders, names: namesOf(in.Accounts)}
	s.lines, s.byID = linesOf(in.Statements)
	s.pairReversals()
	s.applySettings()
	s.applyLinks(in.Links)
	s.placeByTitle()
	s.findRemittances()
	s.pairReturnedRefunds()
	s.unlinkTypos()
	s.unlinkReturns()
	s.unlinkReorders()
	s.unlinkSecondPayments()
	s.doubtNamesInTitles()
	s.Ties = s.tie(in.Payouts)
	s.sortTheRest(in.Payouts, in.PayoutsIncomplete)
	s.attachRefunds()
	s.doubtReversedCredits()
	s.refundedBy = byOrder(s.lines, func(l *line) bool { return !l.credit() })
	s.loose = looseDebitsOf(s.lines)
	return s
}

func linesOf(statements Statements) (lines []*line, byID map[reconcile.Keyed]*line) {
	count := 0
	for _, statement := range statements {
		count += len(statement.Lines)
	}
	lines, byID = make([]*line, 0, count), make(map[reconcile.Keyed]*line, count)
	noNames, noDoubts := &naming{}, &doubts{}
	for _, statement := range statements {
		all := make([]line, len(statement.Lines))
		for i := range all {
			l := &all[i]
			*l = line{BankLine: &statement.Lines[i], statement: statement, naming: noNames, doubts: noDoubts}
			lines = append(lines, l)
			byID[l.key()] = l
			for _, id := range l.AltIDs {
				alt := reconcile.Keyed{Provider: statement.Bank, ID: id}
				byID[alt] = cmp.Or(byID[alt], l)
			}
		}
	}
	slices.SortStableFunc(lines, func(a, b *line) int { return a.BookedAt.Compare(b.BookedAt) })
	for i, l := range lines {
		l.place = int32(i)
	}
	return lines, byID
}

func (s *Sorted) pairReversals() {
	for _, l := range s.lines {
		original := s.byID[reconcile.Keyed{Provider: l.statement.Bank, ID: l.Reverses}]
		if l.Reverses == "" || original == nil || original == l || original.undoneBy != nil || original.partOf != nil {
			continue
		}
		l.undo(original)
	}
}

func (l *line) undo(original *line) {
	original.undoneBy = l
	l.partOf = original
	l.role = other
	l.orders = nil
}

// applySettings also sets aside the money that moves between the shop's own accounts, and notes which providers each line names.
func (s *Sorted) applySettings() {
	own := map[string]bool{}
	for _, l := range s.lines {
		own[l.Account] = true
	}
	ownFolded := map[string]bool{}
	for account := range own {
		ownFolded[reconcile.FoldReference(account)] = account != ""
	}
	for _, l := range s.lines {
		l.betweenOwn = l.Purpose == "" && l.CounterpartyAccount != l.Account && ownFolded[reconcile.FoldReference(l.CounterpartyAccount)]
		if l.Purpose == reconcile.OtherBusiness || l.Amount.IsZero() || l.betweenOwn {
			l.role = other
		}
		if senders, hinted := s.names.in(l.BankLine); l.Purpose != reconcile.BuyersMoney && len(senders)+len(hinted) > 0 {
			l.naming = &naming{senders, hinted}
		}
	}
}

// applyLinks lets a person's word overrule the titles and the settings.
func (s *Sorted) applyLinks(links []reconcile.Link) {
	for i := range links {
		link := &links[i]
		l := s.byID[link.Payment]
		if l == nil || link.Undone() || l.partOf != nil {
			continue
		}
		l.link = link
		l.role = unplaced
		for _, id := range link.Orders {
			l.role = buyers
			if at, known := s.orders.find(id); known {
				l.orders = append(l.orders, at)
			}
		}
	}
}

func (s *Sorted) sortTheRest(payouts []reconcile.Payout, payoutsIncomplete bool) {
	for _, l := range s.lines {
		switch {
		case l.role != unplaced:
		case l.undoneBy != nil:
			l.role = other
		case l.shouldBePayout(payouts):
			l.role = deposit
		case !l.credit():
			l.role = other
		case len(l.senders) > 0:
			l.role = untraced
		case l.Reversal && l.doubt == "":
			// A transfer of the shop's own has come back.
			l.role = other
		case payoutsIncomplete && l.Purpose == "":
			l.role = withheld
		}
	}
}

func showsPayouts(account *reconcile.Account) bool {
	_, ok := account.Provider.(reconcile.Payer)
	return ok
}

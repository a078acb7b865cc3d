package bank

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/titles"
)

const (
	// longestWait is how long after an order a transfer is taken for it by anything less than its full number.
	longestWait = 120 * times.Day
	// longestLead allows for a line that has only a day, in a time zone that may not be the shop's.
	longestLead = 2 * times.Day
)

// order is what the sorting needs of one. Its texts point into the batch that it came from.
type order struct {
	id, reference      string
	provider, customer string
	price              reconcile.Money
	paidBack           reconcile.Amount
	created            int64 // seconds since 1970
	// byTransfer is set unless the shop says that the order is paid through another provider, or is only a cart.
	byTransfer bool
	abandoned  bool
}

// number is what a payment calls the order.
func (o *order) number() string {
	if reconcile.IsKey(o.reference) {
		return o.reference
	}
	return o.id
}

// age is how long before a line the order was created. It is zero for an order without a time.
func (o *order) age(l *line) time.Duration {
	if o.created <= 0 {
		return 0
	}
	return l.BookedAt.Sub(time.Unix(o.created, 0))
}

func (o *order) existedAt(l *line) bool { return o.age(l) > -longestLead }

// awaits reports whether the order could have been waiting for a transfer on the line's day.
// It does not go by the status, which changes once the shop hears of the money.
func (o *order) awaits(l *line) bool {
	return o.byTransfer && o.existedAt(l) && o.age(l) <= longestWait
}

// Orders are those that the lines may be for.
type Orders struct {
	all   []order
	index *titles.Index
	banks []string
	// namesBank is set if the shop says which orders are paid by transfer. If not, it may call them by a word that is not configured.
	namesBank bool
}

// NewOrders indexes them by their ids and references. banks are the names of the providers that are banks.
func NewOrders(batch *reconcile.Orders, banks []string) *Orders {
	orders := &Orders{all: make([]order, 0, batch.Len()), index: titles.NewIndex(batch.Len()), banks: banks}
	for o := range batch.All {
		if slices.Contains(banks, o.Provider) {
			orders.namesBank = true
			break
		}
	}
	orders.add(batch)
	return orders
}

func (s *Orders) add(batch *reconcile.Orders) {
	for o := range batch.All {
		if !reconcile.IsKey(o.ID) {
			continue
		}
		byTransfer := s.mayBeByTransfer(o)
		if at, known := s.find(o.ID); known {
			// An order may have a row for each attempt to pay it.
			s.all[at].byTransfer = s.all[at].byTransfer || byTransfer
			continue
		}
		s.index.Add(o.ID, len(s.all))
		if reconcile.IsKey(o.Reference) && o.Reference != o.ID {
			s.index.Add(o.Reference, len(s.all))
		}
		s.all = append(s.all, order{
			id: o.ID, reference: o.Reference, provider: o.Provider, customer: o.CustomerID,
			price: reconcile.Money{Currency: o.Currency, Amount: o.Amount}, paidBack: o.PaidBack(),
			created: o.CreatedAt.Unix(), byTransfer: byTransfer, abandoned: o.Status.Abandoned(),
		})
	}
}

func (s *Orders) mayBeByTransfer(o *reconcile.Order) bool {
	switch {
	case o.Status == reconcile.Ignored:
		return false
	case o.Excluded:
		return !s.namesBank && !reconcile.IsKey(o.PaymentID)
	}
	return slices.Contains(s.banks, o.Provider) || o.Provider == "" && !reconcile.IsKey(o.PaymentID)
}

func (s *Orders) find(id string) (at int, known bool) {
	for _, at := range s.index.Exactly(id) {
		if s.all[at].id == id {
			return at, true
		}
	}
	return 0, false
}

// unknownKeys are the linked orders that were not listed, and the words that look like numbers in the titles that name no listed order.
func (s *Orders) unknownKeys(statements Statements, links []reconcile.Link) (keys []string) {
	for _, l := range links {
		for _, id := range l.Orders {
			if _, known := s.find(id); !known {
				keys = append(keys, id)
			}
		}
	}
	const shortest = 4
	for _, statement := range statements {
		finder := s.index.Finder(statement.Pattern)
		for i := range statement.Lines {
			l := &statement.Lines[i]
			if !mayBeBuyers(l) || slices.ContainsFunc(finder.Find(textsOf(l)), func(m titles.Mention) bool { return m.Strength == titles.Full }) {
				continue
			}
			for word := range strings.FieldsSeq(l.Title + " " + l.CreditorRef) {
				word = strings.TrimFunc(word, unicode.IsPunct)
				if len(word) >= shortest && strings.ContainsFunc(word, unicode.IsDigit) {
					keys = append(keys, word, strings.ToUpper(word))
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}

func mayBeBuyers(l *reconcile.BankLine) bool {
	return l.Purpose == "" || l.Purpose == reconcile.BuyersMoney
}

func textsOf(l *reconcile.BankLine) titles.Texts {
	return titles.Texts{Title: l.Title, CreditorRef: l.CreditorRef, EndToEndID: l.EndToEndID}
}

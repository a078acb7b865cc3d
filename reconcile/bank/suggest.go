package bank

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/titles"
)

// Suggestion is an order that a line may be for. It never links.
type Suggestion struct {
	Order string
	// Why is such as "same amount, similar number". It quotes nothing of the line.
	Why string
}

const (
	mostSuggestions = 3
	// mostOfAPrice bounds the orders that are compared with a line only because they cost the same.
	mostOfAPrice = 50
)

// likeness finds the orders that await a transfer and have none.
type likeness struct {
	byPrice    map[reconcile.Money][]int // the oldest first
	byCustomer map[string][]int
	// payers has the credits for orders that name their customer.
	payers parties
}

func (s *Sorted) newLikeness() likeness {
	k := likeness{map[reconcile.Money][]int{}, map[string][]int{}, parties{}}
	created := map[int]time.Time{}
	for at := range s.orders.rows {
		if !s.orders.byTransfer(at) || len(s.paidBy[at]) > 0 {
			continue
		}
		o := s.orders.get(at)
		created[at] = o.created
		k.byPrice[o.price] = append(k.byPrice[o.price], at)
		if reconcile.IsKey(o.customer) {
			k.byCustomer[o.customer] = append(k.byCustomer[o.customer], at)
		}
	}
	for _, orders := range k.byPrice {
		slices.SortStableFunc(orders, func(a, b int) int { return created[a].Compare(created[b]) })
	}
	for _, l := range s.lines {
		if l.credit() && len(l.orders) > 0 && reconcile.IsKey(s.orders.get(l.orders[0]).customer) {
			k.payers.add(l)
		}
	}
	return k
}

// customersOf are those whose orders the line's sender has paid in the months before.
func (s *Sorted) customersOf(l *line) (customers []string) {
	for _, credit := range s.likeness.payers.of(l) {
		if len(credit.orders) == 0 {
			// It has since turned out to be a courier's remittance.
			continue
		}
		customer := s.orders.get(credit.orders[0]).customer
		if l.BookedAt.Sub(credit.BookedAt) <= longestWait && len(customers) < mostSuggestions && !slices.Contains(customers, customer) {
			customers = append(customers, customer)
		}
	}
	return customers
}

// isOpen reports whether an order awaits a transfer and has none. The transfer of an old order may be in a statement that was
// not read, so the shop must then call it unpaid too.
func (s *Sorted) isOpen(at int, l *line) bool {
	o := s.orders.get(at)
	mayBeUnread := o.age(l) > surroundings-longestLead
	return o.awaits(l) && !o.status.Abandoned() && len(s.paidBy[at]) == 0 && (!mayBeUnread || !o.status.Paid())
}

// signs are what speaks for an order.
type signs struct {
	at                              int
	amount, number, similar, sender bool
	// free is set for an order that awaits a transfer and has none.
	free bool
	// sameBuyer is set for another order of the customer whose order the title names.
	sameBuyer bool
}

// weight ranks them. A similar number says little where the shop counts its orders up, unless the amount agrees too.
func (g signs) weight() (weight int) {
	for _, sign := range [...]struct {
		holds  bool
		weight int
	}{{g.amount, 4}, {g.number, 3}, {g.similar, 2}, {g.sender, 3}, {g.free, 4}} {
		if sign.holds {
			weight += sign.weight
		}
	}
	return weight
}

func (g signs) why() string {
	var reasons []string
	for _, sign := range [...]struct {
		holds  bool
		reason string
	}{
		{g.amount, "same amount"}, {g.number, "its number is in the title"}, {g.similar, "a similar number is in the title"},
		{g.sender, "the sender fits its customer"}, {g.sameBuyer, "the same buyer's, and unpaid"},
	} {
		if sign.holds {
			reasons = append(reasons, sign.reason)
		}
	}
	return strings.Join(reasons, ", ")
}

// Suggest ranks the orders that an unplaced line may be for, the likeliest first.
func (s *Sorted) Suggest(key reconcile.Keyed) (suggestions []Suggestion) {
	l := s.byID[key]
	if l == nil {
		return nil
	}
	for _, g := range s.rank(l) {
		suggestions = append(suggestions, Suggestion{strings.Clone(s.orders.id(g.at)), g.why()})
	}
	return suggestions
}

func (s *Sorted) suggested(l *line) (orders []int) {
	for _, g := range s.rank(l) {
		orders = append(orders, g.at)
	}
	return orders
}

// signsOfChoices keeps their order.
func (s *Sorted) signsOfChoices(l *line) (all []signs) {
	for _, at := range l.choices {
		isRival := slices.Contains(l.rivals, at)
		all = append(all, signs{at: at, amount: s.orders.get(at).price == l.money(), number: !isRival, sameBuyer: isRival})
	}
	return all
}

// AdviceOnUnplaced is blank unless the reason for which a credit was unlinked rules out the usual advice.
func (s *Sorted) AdviceOnUnplaced(key reconcile.Keyed) string {
	if l := s.byID[key]; l != nil {
		return l.advice
	}
	return ""
}

func (s *Sorted) rank(l *line) []signs {
	if len(l.choices) > 0 {
		return s.signsOfChoices(l)
	}
	s.indexing.Do(func() { s.likeness = s.newLikeness() })
	similar := s.orders.index.Finder(nil).Mistyped(l.Title + " " + l.CreditorRef)
	customers, name := s.customersOf(l), wordsOf(l.Counterparty)
	var ranked []signs
	for _, at := range s.candidates(l, similar, customers) {
		o := s.orders.get(at)
		g := signs{
			at: at, amount: o.price == l.money(), free: s.isOpen(at, l),
			number: slices.ContainsFunc(l.mentions, func(m titles.Mention) bool { return m.Order == at }),
			sender: slices.Contains(customers, o.customer) || hasName(o.customer, name),
		}
		g.similar = !g.number && slices.Contains(similar, at)
		if o.existedAt(l) && (g.number || g.free && (g.amount || g.sender) || g.amount && g.similar && len(s.paidBy[at]) == 0) {
			ranked = append(ranked, g)
		}
	}
	slices.SortFunc(ranked, func(a, b signs) int {
		first, second := s.orders.get(a.at), s.orders.get(b.at)
		return cmp.Or(b.weight()-a.weight(), cmp.Compare(first.age(l).Abs(), second.age(l).Abs()), cmp.Compare(first.id, second.id))
	})
	return ranked[:min(len(ranked), mostSuggestions)]
}

func (s *Sorted) candidates(l *line, similar []int, customers []string) []int {
	priced := s.likeness.byPrice[l.money()]
	end := sort.Search(len(priced), func(i int) bool { return !s.orders.get(priced[i]).existedAt(l) })
	all := slices.Concat(similar, priced[max(0, end-mostOfAPrice):end])
	for _, m := range l.mentions {
		all = append(all, m.Order)
	}
	for _, customer := range customers {
		orders := s.likeness.byCustomer[customer]
		all = append(all, orders[max(0, len(orders)-mostOfAPrice):]...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// hasName reports whether a customer's id, which may be a name or an email address, has a word of the sender's name.
func hasName(customer string, name []string) bool {
	const shortest = 4
	customer, _, _ = strings.Cut(strings.ToLower(customer), "@")
	return slices.ContainsFunc(name, func(word string) bool { return len(word) >= shortest && strings.Contains(customer, word) })
}

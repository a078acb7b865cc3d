package bank

import (
	"cmp"
	"slices"
	"sort"
	"strings"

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
	// customers are those whose orders each party has paid.
	customers map[string][]string
}

func (s *Sorted) newLikeness() likeness {
	k := likeness{map[reconcile.Money][]int{}, map[string][]int{}, map[string][]string{}}
	for at := range s.orders.all {
		o := &s.orders.all[at]
		credits, known := s.paidBy[at], reconcile.IsKey(o.customer)
		if o.byTransfer && len(credits) == 0 {
			k.byPrice[o.price] = append(k.byPrice[o.price], at)
			if known {
				k.byCustomer[o.customer] = append(k.byCustomer[o.customer], at)
			}
		}
		if known && len(credits) > 0 {
			if party := credits[0].party(); party != "" && len(k.customers[party]) < mostSuggestions && !slices.Contains(k.customers[party], o.customer) {
				k.customers[party] = append(k.customers[party], o.customer)
			}
		}
	}
	for _, orders := range k.byPrice {
		slices.SortStableFunc(orders, func(a, b int) int { return cmp.Compare(s.orders.all[a].created, s.orders.all[b].created) })
	}
	return k
}

// signs are what speaks for an order.
type signs struct {
	at                              int
	amount, number, similar, sender bool
	// free is set for an order that awaits a transfer and has none.
	free bool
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
	}{{g.amount, "same amount"}, {g.number, "its number is in the title"}, {g.similar, "a similar number is in the title"}, {g.sender, "the sender fits its customer"}} {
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
	s.indexing.Do(func() { s.likeness = s.newLikeness() })
	similar := s.orders.index.Finder(nil).Mistyped(l.Title + " " + l.CreditorRef)
	customers, name := s.likeness.customers[l.party()], wordsOf(l.Counterparty)
	var ranked []signs
	for _, at := range s.candidates(l, similar, customers) {
		o := &s.orders.all[at]
		g := signs{
			at: at, amount: o.price == l.money(), free: o.awaits(l) && !o.abandoned && len(s.paidBy[at]) == 0,
			number: slices.ContainsFunc(l.mentions, func(m titles.Mention) bool { return m.Order == at }),
			sender: slices.Contains(customers, o.customer) || hasName(o.customer, name),
		}
		g.similar = !g.number && slices.Contains(similar, at)
		if o.existedAt(l) && (g.number || g.free && (g.amount || g.sender) || g.amount && g.similar && len(s.paidBy[at]) == 0) {
			ranked = append(ranked, g)
		}
	}
	slices.SortFunc(ranked, func(a, b signs) int {
		first, second := &s.orders.all[a.at], &s.orders.all[b.at]
		return cmp.Or(b.weight()-a.weight(), cmp.Compare(first.age(l).Abs(), second.age(l).Abs()), cmp.Compare(first.id, second.id))
	})
	for _, g := range ranked[:min(len(ranked), mostSuggestions)] {
		suggestions = append(suggestions, Suggestion{strings.Clone(s.orders.all[g.at].id), g.why()})
	}
	return suggestions
}

func (s *Sorted) candidates(l *line, similar []int, customers []string) []int {
	priced := s.likeness.byPrice[l.money()]
	end := sort.Search(len(priced), func(i int) bool { return !s.orders.all[priced[i]].existedAt(l) })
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

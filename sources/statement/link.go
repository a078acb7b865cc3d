package statement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"payrecon/reconcile"
)

// link gives each movement its payment, and groups the movements by that.
func (l *ledger) link() {
	if l.linked {
		return
	}
	l.restoreSeconds()
	const maxChain = 8 // ends a circle of references
	for i := range l.movements {
		m := &l.movements[i]
		m.account = m.named
		for range min(maxChain, len(l.parents)) {
			parent, ok := l.parents[l.accounts[m.account].id]
			if !ok {
				break
			}
			m.account = parent
		}
	}
	if slices.ContainsFunc(l.movements, func(m movement) bool { return m.typing != typeKnown || m.ownID && m.effect > Capture }) {
		l.resolveUnknownTypes()
		l.tieByOrder()
	}
	slices.SortFunc(l.movements, func(a, b movement) int { return cmp.Compare(a.account, b.account) })
	l.linked = true
}

// resolveUnknownTypes moves the rows that a person must explain to one account for each type.
func (l *ledger) resolveUnknownTypes() {
	// A likely sale counts as a sale only if its payment and its order have no sale of another type.
	ofAccount, ofOrder := map[int32]*movement{}, map[string]*movement{}
	surer := func(m, other *movement) bool {
		return other == nil || cmp.Or(cmp.Compare(m.typing, other.typing), cmp.Compare(m.at, other.at), cmp.Compare(m.word, other.word)) < 0
	}
	for i := range l.movements {
		m := &l.movements[i]
		if m.effect != Capture {
			continue
		}
		if surer(m, ofAccount[m.account]) {
			ofAccount[m.account] = m
		}
		if ref := l.accounts[m.account].orderRef; m.status.Paid() && surer(m, ofOrder[ref]) {
			ofOrder[ref] = m
		}
	}
	for i := range l.movements {
		m := &l.movements[i]
		switch sale := cmp.Or(ofOrder[l.accounts[m.account].orderRef], ofAccount[m.account]); {
		case m.typing == typeKnown || m.invalid != "":
		case m.typing == likelySale && sale.word == m.word:
		case m.typing == likelyNoSale && ofAccount[m.account] == nil:
			m.account = noAccount
		default:
			m.account = l.accountOf(typeID(m.word, m.currency))
		}
	}
}

// tieByOrder gives the refunds and disputes that name only an order to one of its payments.
func (l *ledger) tieByOrder() {
	begun := map[int32]bool{}
	sales := map[string][]*sale{}
	var loose []*movement
	for i := range l.movements {
		m := &l.movements[i]
		if m.account == noAccount || m.effect == 0 {
			continue
		}
		ref := l.accounts[m.account].orderRef
		switch {
		case m.effect > Capture && m.ownID && reconcile.IsKey(ref):
			loose = append(loose, m)
		case m.effect == Capture && m.status.Paid() && !begun[m.account]:
			sales[ref] = append(sales[ref], &sale{payment: int(m.account), name: l.accounts[m.account].id, at: m.at, left: m.amount, currency: m.currency})
			begun[m.account] = true
		}
		if m.effect == Capture && m.status.Paid() && m.status != reconcile.Succeeded {
			for _, s := range sales[ref] {
				s.wentBack = s.wentBack || s.payment == int(m.account)
			}
		}
	}
	slices.SortFunc(loose, func(a, b *movement) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.effect, b.effect), cmp.Compare(l.accounts[a.named].id, l.accounts[b.named].id))
	})
	tied := map[int32]int32{} // so that every export of a row goes to the same payment
	for _, m := range loose {
		if begun[m.account] {
			continue
		}
		if _, done := tied[m.named]; !done {
			tied[m.named] = m.account
			if chosen := chooseSale(sales[l.accounts[m.account].orderRef], m.at, m.amount, m.currency, m.effect.takesMoney()); chosen != nil {
				tied[m.named] = int32(chosen.payment) //nolint:gosec // it was one
			}
		}
		m.account = tied[m.named]
		if m.account != m.named {
			m.id = cmp.Or(m.id, l.accounts[m.named].id+"@"+m.time().Format("20060102T150405"))
		}
	}
}

// sale is a payment that money may go back from.
type sale struct {
	payment    int
	name       string
	at         int64
	left, gone reconcile.Amount
	currency   reconcile.Currency
	// wentBack is set if its own row says that it was refunded or disputed.
	wentBack bool
}

// chooseSale picks the latest sale before a movement that has enough for it, or else the nearest to that. It books the movement there.
func chooseSale(sales []*sale, at int64, amount reconcile.Amount, currency reconcile.Currency, takes bool) *sale {
	if len(sales) == 0 {
		return nil
	}
	fit := func(s *sale) (points int) {
		enough := takes && !amount.Exceeds(s.left) || !takes && !amount.Exceeds(s.gone)
		for _, holds := range []bool{s.currency == currency, enough, s.wentBack, s.at <= at} {
			points *= 2
			if holds {
				points++
			}
		}
		return points
	}
	best := slices.MaxFunc(sales, func(a, b *sale) int {
		return cmp.Or(cmp.Compare(fit(a), fit(b)), cmp.Compare(a.at, b.at), cmp.Compare(a.name, b.name))
	})
	if !takes {
		amount = amount.Neg()
	}
	best.left = best.left.Sub(amount)
	best.gone = best.gone.Add(amount)
	return best
}

const typePrefix = "type:"

// typeID is the id of the one record that stands for all the unexplained rows of a type.
func typeID(word string, currency reconcile.Currency) string {
	return typePrefix + word + ":" + string(currency)
}

func isTypeID(id string) bool { return strings.HasPrefix(id, typePrefix) }

// explainedType is what becomes of that record once the type has an effect. It holds no money, so its case clears.
// It is nil for a type that is still unknown, whose rows may only have been put away.
func (p *Provider) explainedType(id string) *reconcile.Payment {
	end := strings.LastIndex(id, ":")
	word := strings.TrimPrefix(id[:end], typePrefix)
	_, mapped := named(p.plans[0].options.Types, word)
	builtIn := slices.ContainsFunc(p.plans, func(plan *plan) bool {
		rule, known := plan.rule(word)
		return known && rule.Effect > Capture
	})
	if !mapped && !builtIn {
		return nil
	}
	return &reconcile.Payment{ID: id, Status: reconcile.Canceled, Currency: reconcile.Currency(id[end+1:])}
}

// unexplainedDoubts names the queries that a row of an unknown type refers to. It may be the payment or the refund that seems to be lacking.
func (l *ledger) unexplainedDoubts(queries []reconcile.Query) (doubts []reconcile.Doubt) {
	types := map[uint64]string{}
	for i := range l.movements {
		m := &l.movements[i]
		if m.typing != typeUnknown || m.account == noAccount || !isTypeID(l.accounts[m.account].id) {
			continue
		}
		a := &l.accounts[m.named]
		for _, key := range appendKeys(nil, a.orderRef, a.id, a.altID) {
			types[key] = m.word
		}
	}
	if len(types) == 0 {
		return nil
	}
	for i := range queries {
		for key := range keysOf(queries[i : i+1]).all {
			if word, found := types[key]; found {
				doubts = append(doubts, reconcile.Doubt{Query: i, Reason: "a row has the type " + quote(word) + ", which is " + errUnknownType.Error()})
				break
			}
		}
	}
	return doubts
}

// concerned names the first few orders that unexplained rows refer to.
func (l *ledger) concerned(movements []movement) (orders []string) {
	const maxNamed = 5
	for _, m := range movements {
		if ref := l.accounts[m.named].orderRef; reconcile.IsKey(ref) {
			orders = append(orders, "order "+ref)
		}
	}
	slices.Sort(orders)
	orders = slices.Compact(orders)
	if len(orders) > maxNamed {
		return append(orders[:maxNamed], fmt.Sprintf("%d more", len(orders)-maxNamed))
	}
	return orders
}

// sumUp makes one invalid record of all the unexplained rows of a type.
func (f *folder) sumUp(a *account, movements []movement, concerned []string) *reconcile.Payment {
	f.dropDuplicates(movements)
	first := &f.distinct[0]
	f.payment = reconcile.Payment{ID: a.id, RawStatus: first.word, Currency: first.currency, CreatedAt: first.time()}
	p := &f.payment
	var sum reconcile.Amount
	for _, m := range f.distinct {
		p.CreatedAt = earlier(p.CreatedAt, m.time())
		p.ChangedAt = later(p.ChangedAt, m.time())
		if m.debit {
			sum = sum.Sub(m.amount)
		} else {
			sum = sum.Add(m.amount)
		}
	}
	rows := fmt.Sprintf("%d rows", len(f.distinct))
	if len(f.distinct) == 1 {
		rows = "1 row"
	}
	fault := errUnknownType.Error() + "; add it there as capture, refund, chargeback, fee or skip"
	if first.typing == typeUntied {
		fault = "names neither a payment nor an order; export the file with a column that does, such as Stripe's charge_id, or set columns.order_id to one"
	}
	p.Amount = sum.Abs()
	p.Invalid = fmt.Sprintf("type %s (%s, %s in all): %s", quote(first.word), rows, reconcile.Money{Currency: p.Currency, Amount: sum}, fault)
	if len(concerned) > 0 {
		p.Invalid += " (they concern " + strings.Join(concerned, ", ") + ")"
	}
	return p
}

func (f *folder) copyOf(movements []movement) []movement {
	f.scratch = append(f.scratch[:0], movements...)
	return f.scratch
}

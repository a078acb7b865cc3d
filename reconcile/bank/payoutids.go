package bank

import (
	"slices"
	"strings"
	"unicode"

	"payrecon/reconcile"
	"payrecon/reconcile/titles"
)

// payoutIDs finds payouts' ids in a line's texts, as orders' numbers are found.
type payoutIDs struct {
	payouts []reconcile.Payout
	index   *titles.Index
	finder  *titles.Finder
}

func newPayoutIDs(payouts []reconcile.Payout) payoutIDs {
	index := titles.NewIndex(len(payouts))
	for i := range payouts {
		for _, id := range payouts[i].IDs() {
			index.Add(id, i)
		}
	}
	return payoutIDs{payouts, index, index.Finder(nil)}
}

func (x payoutIDs) in(l *line) (found []*reconcile.Payout) {
	if len(x.payouts) == 0 {
		return nil
	}
	mentions := x.finder.Find(textsOf(l.BankLine))
	for i, m := range mentions {
		// Digits alone need the amount, whatever stands before them.
		if !slices.ContainsFunc(x.payouts[m.Order].IDs(), isDistinctive) {
			mentions[i].Strength = min(m.Strength, titles.Bare)
		}
	}
	for word := range strings.FieldsSeq(strings.Join([]string{l.Title, l.EndToEndID, l.CreditorRef, l.ID}, " ")) {
		word = strings.TrimFunc(word, unicode.IsPunct)
		if at := x.index.Exactly(word); len(at) == 1 && isDistinctive(word) {
			mentions = append(mentions, titles.Mention{Order: at[0], Strength: titles.Full})
		}
	}
	mentions = slices.DeleteFunc(mentions, func(m titles.Mention) bool {
		p := &x.payouts[m.Order]
		late := l.BookedAt.Sub(p.PaidAt)
		fromAnother := len(l.senders) > 0 && !named(l.senders, p.Provider)
		return fromAnother || late > lateBy || late < -lateBy || m.Strength != titles.Full && !l.goesWith(p)
	})
	for _, at := range titles.Choose(mentions, l.money(), func(at int) reconcile.Money {
		return reconcile.Money{Currency: x.payouts[at].Currency, Amount: x.payouts[at].Amount.Abs()}
	}) {
		found = append(found, &x.payouts[at])
	}
	return found
}

// isDistinctive is true of an id that no title has by chance: it is long, or has both a digit and a letter.
func isDistinctive(id string) bool {
	const short, long = 4, 12
	return len(id) >= long || len(id) >= short && strings.ContainsFunc(id, unicode.IsLetter) && strings.ContainsFunc(id, unicode.IsDigit)
}

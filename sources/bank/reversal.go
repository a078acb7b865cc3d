package bank

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"payrecon/reconcile"
)

// reversalSigns show that a reversal undoes an entry, the surest first.
var reversalSigns = []func(reversal, original *entry) bool{
	// A returned direct debit often has the bank's fee added.
	func(r, o *entry) bool {
		withFee := r.amount.Abs().Exceeds(o.amount.Abs()) && !r.contradicts(o)
		return r.endToEndID != "" && r.endToEndID == o.endToEndID && (r.amount == o.amount.Neg() || withFee)
	},
	func(r, o *entry) bool {
		return r.amount == o.amount.Neg() && r.reference != "" && r.reference == o.reference && !r.contradicts(o)
	},
	func(r, o *entry) bool {
		text := o.title + " " + o.creditorRef
		numbers, repeated := digitRuns(text, 3), digitRuns(r.title+" "+r.creditorRef, 3)
		lacks := func(number string) bool { return !slices.Contains(repeated, number) }
		return r.amount == o.amount.Neg() && len(numbers) > 0 && !slices.ContainsFunc(numbers, lacks) && !r.contradicts(o)
	},
	func(r, o *entry) bool {
		return r.amount == o.amount.Neg() && r.counterpartyAccount != "" && strings.EqualFold(r.counterpartyAccount, o.counterpartyAccount) && !r.contradicts(o)
	},
	func(r, o *entry) bool {
		name := reconcile.FoldName(r.counterparty)
		return r.amount == o.amount.Neg() && name != "" && name == reconcile.FoldName(o.counterparty) && !r.contradicts(o)
	},
	func(r, o *entry) bool {
		return r.amount == o.amount.Neg() && r.day-o.day <= daysToCancel && !r.contradicts(o) && !r.hasOtherName(o)
	},
}

// hasOtherName allows for a name that is shortened or missing.
func (e *entry) hasOtherName(than *entry) bool {
	a, b := reconcile.NameWords(e.counterparty), reconcile.NameWords(than.counterparty)
	return !shortens(a, b) && !shortens(b, a)
}

// shortens reports whether each word of a name begins a word of the full one.
func shortens(name, full []string) bool {
	return !slices.ContainsFunc(name, func(word string) bool {
		return !slices.ContainsFunc(full, func(whole string) bool { return strings.HasPrefix(whole, word) })
	})
}

// pairingKeys are the reversalKeys, and one for the name and the amount. The index has no such key, so that one is sought by its partyKey.
func (e *entry) pairingKeys(ofReversal bool) []uint64 {
	keys := e.reversalKeys(ofReversal)
	if name := reconcile.FoldName(e.counterparty); name != "" {
		keys = append(keys, xxhash.Sum64String("name"+e.amount.Abs().String()+" "+name))
	}
	return keys
}

// linkReversals returns the line that each reversal undoes, where no other could be meant. The lines are in order of time.
func linkReversals(lines []*line) map[*line]*line {
	undoes := map[*line]*line{}
	if !slices.ContainsFunc(lines, func(l *line) bool { return l.best().reversal }) {
		return undoes
	}
	byKey, place := map[uint64][]*line{}, map[*line]int{}
	for i, l := range lines {
		place[l] = i
		if best := l.best(); !best.reversal && !best.pending {
			for _, key := range best.pairingKeys(false) {
				byKey[key] = append(byKey[key], l)
			}
		}
	}
	undone := map[*line]bool{}
	for _, l := range lines {
		r := l.best()
		if !r.reversal {
			continue
		}
		var candidates []*line
		for _, key := range r.pairingKeys(false) {
			candidates = append(candidates, byKey[key]...)
		}
		slices.SortFunc(candidates, func(a, b *line) int { return cmp.Compare(place[a], place[b]) })
		candidates = slices.DeleteFunc(slices.Compact(candidates), func(candidate *line) bool {
			o := candidate.best()
			return undone[candidate] || o.day > r.day || o.currency != r.currency || o.amount.Negative() == r.amount.Negative() || !o.in.Account.mayBe(r.in.Account)
		})
		if original := chooseOriginal(r.entry, candidates); original != nil {
			undoes[l] = original
			undone[original] = true
		}
	}
	return undoes
}

// chooseOriginal goes by the surest sign that any candidate has. Of candidates that read the same, it takes the latest.
func chooseOriginal(reversal *entry, candidates []*line) *line {
	for _, sign := range reversalSigns {
		fitting := slices.DeleteFunc(slices.Clone(candidates), func(l *line) bool { return !sign(reversal, l.best().entry) })
		if len(fitting) == 0 {
			continue
		}
		latest := fitting[len(fitting)-1]
		differs := func(l *line) bool {
			a, b := l.best(), latest.best()
			return a.amount != b.amount || a.title != b.title || a.creditorRef != b.creditorRef || a.counterparty != b.counterparty
		}
		if !slices.ContainsFunc(fitting, differs) {
			return latest
		}
		candidates = fitting
	}
	return nil
}

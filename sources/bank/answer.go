package bank

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

// answer makes bank lines of the chosen ones, and of those that undo them or that they undo.
func (p *Provider) answer(ctx context.Context, a *archive, chosen []*line) ([]reconcile.BankLine, error) {
	undoes, err := a.findReversals(ctx, chosen)
	if err != nil {
		return nil, err
	}
	undoneBy := map[*line]*line{}
	for reversal, original := range undoes {
		undoneBy[original] = reversal
	}
	for _, l := range chosen {
		if partner := cmp.Or(undoes[l], undoneBy[l]); partner != nil {
			chosen = append(chosen, partner)
		}
	}
	chosen = inOrder(chosen)
	owners, err := a.findOwners(ctx, chosen)
	if err != nil {
		return nil, err
	}
	lines := make([]reconcile.BankLine, 0, len(chosen))
	for _, l := range chosen {
		if l.isBookedAs(owners) {
			continue
		}
		made := l.bankLine(l.ids(owners), p.reader.parts.Location())
		if original := undoes[l]; original != nil {
			made.Reverses = original.ids(owners)[0]
		}
		if i := slices.IndexFunc(p.rules, func(rule LineRule) bool { return rule.fits(&made) }); i >= 0 {
			made.Purpose, made.PayoutOf = p.rules[i].Is, p.rules[i].Provider
		}
		// A rule may ask for a bank's word such as "DEPOSIT", but all lines that have it are not one person's.
		if !isName(made.Counterparty) {
			made.Counterparty = ""
		}
		lines = append(lines, made)
	}
	return lines, nil
}

// inOrder returns each line once: by day, and within a day as the statements have them.
func inOrder(lines []*line) (ordered []*line) {
	byDay := map[day][]*line{}
	for _, l := range lines {
		byDay[l.best().day] = append(byDay[l.best().day], l)
	}
	for _, d := range slices.Sorted(maps.Keys(byDay)) {
		slices.SortFunc(byDay[d], func(a, b *line) int { return cmp.Compare(a.place, b.place) })
		ordered = append(ordered, slices.Compact(byDay[d])...)
	}
	return ordered
}

// findReversals looks for the later reversals that may undo the lines, and then for all that any reversal may undo.
func (a *archive) findReversals(ctx context.Context, lines []*line) (undoes map[*line]*line, err error) {
	if len(lines) == 0 || !slices.ContainsFunc(a.statements, func(s *summary) bool { return s.HasReversals }) {
		return nil, nil
	}
	earliest := slices.MinFunc(lines, func(a, b *line) int { return cmp.Compare(a.best().day, b.best().day) }).best().day
	reversals, err := a.find(ctx, a.counterparts(lines, true, func(s *summary) bool { return s.HasReversals && s.Days[len(s.Days)-1].Day >= earliest }))
	if err != nil {
		return nil, err
	}
	lines = slices.Concat(lines, reversals)
	originals, err := a.find(ctx, a.counterparts(lines, false, func(*summary) bool { return true }))
	if err != nil {
		return nil, err
	}
	return linkReversals(inOrder(append(lines, originals...))), nil
}

// counterparts is the search for reversals, or for the entries that they undo, that share a sign with lines of the other side.
func (a *archive) counterparts(lines []*line, reversals bool, among func(*summary) bool) search {
	var keys []uint64
	for _, l := range lines {
		if best := l.best(); best.reversal != reversals {
			keys = append(keys, best.pairingKeys(reversals)...)
			if name := reconcile.FoldName(best.counterparty); name != "" {
				keys = append(keys, partyKey(name, best.amount.Negative()))
			}
		}
	}
	sought := setOf(keys)
	return search{a.others, keys, among, func(e *entry) bool {
		return e.reversal == reversals && slices.ContainsFunc(e.pairingKeys(reversals), func(key uint64) bool { return sought[key] })
	}}
}

func (a *archive) withReferences(ctx context.Context, references []string) ([]*line, error) {
	sought := setOf(references)
	keys := make([]uint64, len(references))
	for i, reference := range references {
		keys[i] = referenceKey(reference)
	}
	return a.find(ctx, search{a.references, keys, func(*summary) bool { return true }, func(e *entry) bool { return e.reference != "" && sought[e.reference] }})
}

// findOwners gives each of the lines' references to the first booked line that has it, since some banks use one again.
func (a *archive) findOwners(ctx context.Context, lines []*line) (map[string]*line, error) {
	var references []string
	for _, l := range lines {
		references = append(references, l.references()...)
	}
	holders, err := a.withReferences(ctx, references)
	if err != nil {
		return nil, err
	}
	owners := make(map[string]*line, len(references))
	for _, l := range inOrder(append(holders, lines...)) {
		for _, reference := range l.references() {
			if owner := owners[reference]; owner == nil || owner.best().pending && !l.best().pending {
				owners[reference] = l
			}
		}
	}
	return owners, nil
}

// isBookedAs reports whether another line is the same movement on another day: the booking of a pending one,
// or the same entry in a format that dates it differently.
func (l *line) isBookedAs(owners map[string]*line) bool {
	own := l.best()
	return slices.ContainsFunc(l.references(), func(reference string) bool {
		other := owners[reference].best()
		if other.money() != own.money() || !other.in.Account.mayBe(own.in.Account) || owners[reference] == l {
			return false
		}
		redated := other.day != own.day && own.day-other.day <= daysToCancel && !other.in.isWrittenLike(own.in.summary) && !other.contradicts(own.entry)
		return own.pending || redated
	})
}

// ids are the references that are the line's own, and then its digests.
func (l *line) ids(owners map[string]*line) []string {
	ids := slices.DeleteFunc(l.references(), func(reference string) bool { return owners[reference] != l })
	for _, s := range l.sightings {
		if !slices.Contains(ids, s.digest) {
			ids = append(ids, s.digest)
		}
	}
	return ids
}

// dayOfDigest is zero for an id that is no digest.
func dayOfDigest(id string) day {
	if strings.Count(id, "-") < 3 {
		return 0
	}
	return parseDay(time.DateOnly, id)
}

// bankLine takes from the other sightings what the best one lacks.
func (l *line) bankLine(ids []string, location *time.Location) reconcile.BankLine {
	best := l.best()
	made := reconcile.BankLine{
		ID: ids[0], BookedAt: best.day.start(location).UTC(), Currency: best.currency, Amount: best.amount, Pending: best.pending, Reversal: best.reversal,
	}
	if len(ids) > 1 {
		made.AltIDs = ids[1:]
	}
	for _, s := range l.sightings {
		made.Account = cmp.Or(made.Account, s.in.accountName)
		made.CreditorRef = cmp.Or(made.CreditorRef, s.creditorRef)
		made.EndToEndID = cmp.Or(made.EndToEndID, s.endToEndID)
		if made.Counterparty == "" || isName(s.counterparty) && !isName(made.Counterparty) {
			made.Counterparty = s.counterparty
		}
		made.CounterpartyAccount = cmp.Or(made.CounterpartyAccount, s.counterpartyAccount)
		made.Proved = made.Proved || s.in.Proved && !s.pending
		// A statement may have only the bank's own words, and leave the title to a notification.
		if made.Title == "" || len(digitRuns(made.Title, 3)) == 0 && len(digitRuns(s.title, 3)) > 0 {
			made.Title = s.title
		}
	}
	return made
}

func isName(counterparty string) bool { return len(reconcile.NameWords(counterparty)) > 0 }

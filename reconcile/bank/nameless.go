package bank

import (
	"slices"
	"strings"
	"unicode"

	"payrecon/reconcile"
	"payrecon/reconcile/titles"
)

// Many statements have no field for the payee. Only a debit's text and amount can then show that it takes a buyer's money back.

// mayUndoCredit reports whether a debit reads like the bank's own booking. Some files have that text in place of a name.
func (l *line) mayUndoCredit() bool {
	return l.CounterpartyAccount == "" && titles.MayUndoCredit(l.Counterparty+" "+l.Title)
}

// doubtUnnamed leaves a debit to a person if it fits a recent credit: by its amount and a bank's word, or by a name in its title.
func (s *Sorted) doubtUnnamed(debits []*line, credits byAmount) {
	byWord := s.creditsWithWordsOf(debits)
	for _, debit := range debits {
		var fitting []*line
		if debit.mayUndoCredit() {
			fitting = slices.Clone(credits.before(debit, surroundings))
		}
		if debit.party() == "" {
			fitting = append(fitting, only(byWord.before(debit), debit.mayGoToSenderOf)...)
		}
		var orders []int
		for _, credit := range only(fitting, debit.mayPayBack) {
			orders = append(orders, credit.orders...)
		}
		if len(orders) > 0 {
			debit.leaveToPerson("only its amount and some words of its title speak for a refund", slices.Compact(slices.Sorted(slices.Values(orders))))
		}
	}
}

// wordsOfAName are a first and a last name.
const wordsOfAName = 2

// possibleNames are the words of a text that could be part of a name, each once.
func possibleNames(text string) []string {
	return slices.DeleteFunc(slices.Compact(reconcile.NameWords(text)), func(word string) bool {
		return len(word) == 1 || strings.ContainsFunc(word, unicode.IsDigit)
	})
}

// mayGoToSenderOf takes two shared words with about the credit's amount. A smaller part needs a title that has nothing but such words.
func (l *line) mayGoToSenderOf(credit *line) bool {
	amount := l.Amount.Abs()
	about := isAbout(amount, credit.Amount)
	if !about && amount.Exceeds(credit.Amount) {
		return false
	}
	own, senders := possibleNames(l.Title), possibleNames(credit.Counterparty+" "+credit.Title)
	shared := slices.DeleteFunc(slices.Clone(own), func(word string) bool { return !slices.Contains(senders, word) })
	return len(shared) >= wordsOfAName && (about || len(shared) == len(own))
}

// byWord has credits under words of their names and titles, the oldest first.
type byWord map[string][]*line

// creditsWithWordsOf has the orders' credits under those words by which the debits could name somebody.
func (s *Sorted) creditsWithWordsOf(debits []*line) byWord {
	credits := byWord{}
	for _, debit := range debits {
		if words := possibleNames(debit.Title); debit.party() == "" && len(words) >= wordsOfAName {
			for _, word := range words {
				credits[word] = nil
			}
		}
	}
	if len(credits) == 0 {
		return credits
	}
	for _, l := range s.lines {
		if !l.credit() || len(l.orders) == 0 {
			continue
		}
		for _, word := range possibleNames(l.Counterparty + " " + l.Title) {
			if earlier, sought := credits[word]; sought {
				credits[word] = append(earlier, l)
			}
		}
	}
	return credits
}

// before returns the last few credits that share each word of a debit's title. It may return one twice.
func (b byWord) before(debit *line) (credits []*line) {
	for _, word := range possibleNames(debit.Title) {
		credits = append(credits, lastBefore(b[word], debit, surroundings)...)
	}
	return credits
}

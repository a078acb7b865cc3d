package bank

import (
	"slices"

	"payrecon/reconcile"
)

// mostOfAParty bounds the lines of one party that another line is compared with.
const mostOfAParty = 1000

// parties has lines under the other party's account and under its name, the oldest first. Some files give only one of the two.
type parties map[string][]*line

func (l *line) partyKeys() []string {
	keys := []string{reconcile.FoldReference(l.CounterpartyAccount), reconcile.FoldName(l.Counterparty)}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}

func (p parties) add(l *line) {
	for _, key := range l.partyKeys() {
		p[key] = append(p[key], l)
	}
}

func (p parties) have(l *line) bool {
	return len(p) > 0 && slices.ContainsFunc(l.partyKeys(), func(key string) bool { return len(p[key]) > 0 })
}

// of returns the lines that have the same party as l. It may return one twice.
func (p parties) of(l *line) (same []*line) {
	for _, key := range l.partyKeys() {
		same = append(same, p[key][max(0, len(p[key])-mostOfAParty):]...)
	}
	return slices.DeleteFunc(same, l.hasOtherAccount)
}

func (l *line) hasOtherAccount(than *line) bool {
	a, b := reconcile.FoldReference(l.CounterpartyAccount), reconcile.FoldReference(than.CounterpartyAccount)
	return a != "" && b != "" && a != b
}

// sameness is what two lines show of whether they have one party.
type sameness uint8

const (
	partyUnknown sameness = iota
	sameParty
	otherParty
)

// compareParty goes by the accounts. Without both, one word of the names is enough, since people shorten them.
func (l *line) compareParty(with *line) sameness {
	switch {
	case l.hasOtherAccount(with):
		return otherParty
	case l.CounterpartyAccount != "" && with.CounterpartyAccount != "", l.sharesName(with):
		return sameParty
	case l.Counterparty != "" && with.Counterparty != "":
		return otherParty
	}
	return partyUnknown
}

// sharesName takes an initial for a word only if it is all of a name.
func (l *line) sharesName(with *line) bool {
	a, b := reconcile.NameWords(l.Counterparty), reconcile.NameWords(with.Counterparty)
	return slices.ContainsFunc(a, func(word string) bool { return (len(word) > 1 || len(a) == 1) && slices.Contains(b, word) })
}

// mayShareParty allows for a person who has two accounts.
func (l *line) mayShareParty(with *line) bool {
	if l.hasOtherAccount(with) {
		return l.sharesName(with)
	}
	return l.compareParty(with) != otherParty
}

package bank

import (
	"slices"
	"strings"

	"payrecon/reconcile"
	"payrecon/reconcile/titles"
)

// providerNames are the words by which a statement may name each provider.
type providerNames []providerName

type providerName struct {
	words   []string
	account *reconcile.Account
}

// companies are the providers whose money comes from a company of another name.
var companies = map[string]string{"przelewy24": "paypro"}

func namesOf(accounts []reconcile.Account) (names providerNames) {
	for i := range accounts {
		account := &accounts[i]
		switch {
		case account.IsBank():
		case account.Type == "statement":
			names = append(names, providerName{companyIn(account.Name), account})
		default:
			names = append(names, providerName{[]string{account.Type}, account}, providerName{[]string{companies[account.Type]}, account})
		}
	}
	return names
}

// everydayWords say what kind of provider it is, and stand in many titles and names that have nothing to do with it.
var everydayWords = strings.Fields(`acquirer bank card cards cash checkout cod courier credit debit direct gateway gift invoice main
	marketplace new old online pay payment payments pos provider psp shop store terminal the transfer voucher wallet web`)

// companyIn takes the name of a provider that is known from files, since nothing else says whose they are.
// It returns the first word, as of mollie or dhl_cod. An everyday word counts only together with the next.
func companyIn(name string) []string {
	words := wordsOf(name)
	switch {
	case len(words) > 0 && !slices.Contains(everydayWords, words[0]):
		return words[:1]
	case len(words) > 1:
		return words[:2]
	}
	return nil
}

func (n providerName) isIn(words []string) bool {
	const shortest = 3
	if len(n.words) == 0 || len(n.words[0]) < shortest {
		return false
	}
	for i := range len(words) - len(n.words) + 1 {
		if slices.Equal(words[i:i+len(n.words)], n.words) {
			return true
		}
	}
	return false
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(c rune) bool { return c < 0x80 && (c < 'a' || c > 'z') && (c < '0' || c > '9') })
}

// in returns the providers that a line comes from, and those that it merely speaks of.
// Where a statement has no counterparty, the title must do.
func (names providerNames) in(l *reconcile.BankLine) (senders, hinted []*reconcile.Account) {
	if len(names) == 0 {
		return nil, nil
	}
	counterparty, title := wordsOf(l.Counterparty), wordsOf(l.Title)
	for _, name := range names {
		inTitle := name.isIn(title)
		switch {
		case l.PayoutOf != "":
			if name.account.Name == l.PayoutOf {
				return []*reconcile.Account{name.account}, nil
			}
		case name.isIn(counterparty) && name.isNameIn(counterparty), inTitle && len(counterparty) == 0 && name.isSenderIn(title):
			senders = append(senders, name.account)
		case inTitle:
			hinted = append(hinted, name.account)
		}
	}
	return senders, hinted
}

func named(accounts []*reconcile.Account, provider string) bool {
	return slices.ContainsFunc(accounts, func(a *reconcile.Account) bool { return a.Name == provider })
}

// doubtNamesInTitles is for lines without a counterparty, which only their title shows to be a provider's.
// A buyer may write that name too, so on a credit that looks like a buyer's it counts as a hint.
func (s *Sorted) doubtNamesInTitles() {
	for _, l := range s.lines {
		if l.role != unplaced || len(l.senders) == 0 || len(wordsOf(l.Counterparty)) > 0 {
			continue
		}
		// A courier's lump sum may list the orders that it collected for.
		listsOwnOrder := slices.ContainsFunc(l.mentions, func(m titles.Mention) bool {
			return m.Strength >= titles.Broken && named(l.senders, s.orders.get(m.Order).provider)
		})
		if !listsOwnOrder && s.looksLikeBuyers(l) {
			l.naming = &naming{hinted: l.senders}
		}
	}
}

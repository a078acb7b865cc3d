package orders

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"payrecon/internal/strictyaml"
	"payrecon/reconcile"
)

// account is what a word of the provider column means.
type account struct {
	name     string // blank for any
	excluded bool
	unmapped reconcile.ProviderWord
}

func (a account) String() string {
	if a.excluded {
		return notChecked
	}
	return a.name
}

// notChecked stands in orders.providers for a way to pay that payrecon is not to check.
const notChecked = "ignore"

// providerWords know the words of the provider column.
type providerWords struct {
	// configured are the names and types of the providers.
	configured []string
	accounts   map[string]account // by folded word
}

func newProviderWords(setting, providers map[string]string) (providerWords, error) {
	w := providerWords{configured: slices.Sorted(maps.Keys(providers)), accounts: map[string]account{}}
	for word, name := range providers {
		w.accounts[word] = account{name: name}
	}
	mapped, err := foldWords("providers", setting, func(name string) (account, error) {
		if a, configured := w.accounts[fold(name)]; configured {
			return a, nil
		}
		if fold(name) == notChecked {
			return account{excluded: true}, nil
		}
		return account{}, fmt.Errorf("%q is not a configured provider; use one of %s, or %s", name, strings.Join(w.configured, ", "), notChecked)
	})
	maps.Copy(w.accounts, mapped)
	return w, err
}

func (w *providerWords) findAccount(word string) account {
	word = fold(word)
	if a, known := w.accounts[word]; known || word == "" {
		return a
	}
	return account{excluded: true, unmapped: reconcile.ProviderWord{Text: fmt.Sprintf("%.64s", word), Looks: w.looks(word)}}
}

// offlineWords are how shops name the ways to pay that involve no provider. The presets of `payrecon init` say other.
var offlineWords = strings.Fields(`bacs bank banktransfer cash cashondelivery check checkmo cheque cod coupon free gift giftcard
	invoice manual none offline other pickup prepayment purchaseorder transfer voucher wire nachnahme rechnung vorkasse pobranie przelew`)

// Shorter names are part of unrelated words, and shorter words are two slips from unrelated names.
const shortestPart, shortestMisspelt = 4, 6

func (w *providerWords) looks(word string) reconcile.WordLooks {
	isPart := func(name string) bool { return len(name) >= shortestPart && strings.Contains(word, name) }
	parts := strings.FieldsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })
	var checked []string
	for known, a := range w.accounts {
		if !a.excluded {
			checked = append(checked, known)
		}
	}
	switch {
	case slices.ContainsFunc(w.configured, isPart):
		return reconcile.LooksConfigured
	case slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(offlineWords, part) }):
		return reconcile.LooksOffline
	case len(word) >= shortestMisspelt && strictyaml.Closest(word, checked) != "":
		return reconcile.LooksConfigured
	}
	return reconcile.LooksUnfamiliar
}

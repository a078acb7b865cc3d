// Package secret keeps credentials out of logs, errors, reports and the store.
package secret

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

const mask = "[redacted]"

// Value is a credential, or a URL that may hold one. It prints masked; string(v) reveals it.
type Value string

func (Value) String() string               { return mask }
func (Value) GoString() string             { return mask }
func (Value) MarshalText() ([]byte, error) { return []byte(mask), nil }

// A shorter secret cannot be told from ordinary words, and masking those would give it away.
const minLength = 6

// Redactor masks secrets in text that came from elsewhere, such as a driver's error or a provider's reply.
func Redactor(values ...Value) func(string) string {
	var forms []string
	for _, v := range values {
		forms = append(forms, string(v), url.QueryEscape(string(v)))
		if u, err := url.Parse(string(v)); err == nil && u.User != nil {
			password, _ := u.User.Password()
			forms = append(forms, password, url.QueryEscape(password))
		}
	}
	// The longest goes first, so that a secret containing another is masked whole.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, form := range forms {
		if len(form) >= minLength {
			pairs = append(pairs, form, mask)
		}
	}
	return strings.NewReplacer(pairs...).Replace
}

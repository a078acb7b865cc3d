// Package search reads what support types: an id as a customer quotes it, an amount with a date, or a buyer. It is pure.
package search

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"payrecon/reconcile"
)

// MaxLength is the most bytes that are searched for.
const MaxLength = 500

// HowToAsk names every form that is understood.
const HowToAsk = "Give an order id, a payment id, the buyer's e-mail address or name, or an amount and a date such as 49.90 2026-12-03."

// Query has the ways in which a text can be read. Even one with none may be an id just as it stands.
type Query struct {
	// Text is without the space around it.
	Text string
	// ID is the text without the words and marks that people put around an id.
	ID     string
	Charge *Charge
	Buyer  reconcile.Buyer
	// Unclear says what to type instead, if the text turns out to be nobody's id.
	Unclear string
}

var (
	aroundID = regexp.MustCompile(`^(?i:(?:(?:order|payment|invoice|reference|ref|number|no|nr|id)(?:[\s.:#]+))*)[\s#№"'“”‘’(<\[]*(.*?)[\s.,;:!?"'“”‘’)>\]]*$`)
	// A prefix that is set apart from its number, as in SO 101159.
	spacedID = regexp.MustCompile(`^\pL{1,4} \d+$`)
	email    = regexp.MustCompile(`[^\s<>(),;:"]+@[^\s<>(),;:"]+\.\pL+`)
	name     = regexp.MustCompile(`^\pL[\pL\pM '’.,-]+$`)
	caseID   = regexp.MustCompile(`^[Cc]-\d+(\.\d+)?$`)
)

// Parse reads dates in the zone of now.
func Parse(typed string, now time.Time) Query {
	q := Query{Text: strings.TrimSpace(typed)}
	if q.Text == "" || len(q.Text) > MaxLength {
		return Query{Unclear: HowToAsk}
	}
	text := strings.Join(strings.Fields(strings.Map(withoutFormatting, q.Text)), " ")
	if q.Buyer.Email = email.FindString(text); q.Buyer.Email != "" {
		return q
	}
	if q.Charge = parseCharge(text, now); q.Charge != nil {
		return q
	}
	bare := aroundID.FindStringSubmatch(text)[1]
	if name.MatchString(text) {
		q.Buyer.Name = text
	}
	if bare != "" && !strings.Contains(bare, " ") || spacedID.MatchString(bare) {
		q.ID = bare
	}
	switch days, rest := cutDate(text, now); {
	case len(days) > 0 && strings.TrimSpace(rest) == "":
		q.Unclear = "Add the amount to the date, as in 49.90 2026-12-03."
	case strings.ContainsAny(text, ".,€$£¥") && len(parsePrice(text).Amounts) > 0:
		q.Unclear = "Add the date to the amount, as in 49.90 2026-12-03."
	case caseID.MatchString(bare):
		q.Unclear = "That is how cases are named. Open the case, or give its order's id."
	case q.ID == "" && q.Buyer.Name == "", strings.Contains(q.ID, " "):
		q.Unclear = HowToAsk
	}
	return q
}

// withoutFormatting drops the invisible marks that come along when text is copied from a mail or a chat.
func withoutFormatting(r rune) rune {
	if unicode.Is(unicode.Cf, r) {
		return -1
	}
	return r
}

// IsOneWord reports whether the text may be put to providers as an id. A buyer's address or full name is not.
func (q Query) IsOneWord() bool {
	return q.Text != "" && q.Buyer.Email == "" && !strings.ContainsFunc(q.Text, unicode.IsSpace)
}

// Spellings are the ids to try first, because an index finds them.
func (q Query) Spellings() []string {
	return slices.Compact([]string{q.ID, strings.ToUpper(q.ID), strings.ToLower(q.ID), "#" + q.ID})
}

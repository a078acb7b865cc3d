package reconcile

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// Buyer has an order's optional columns. They are personal data: no run reads them, and they go to no store, log or Slack.
type Buyer struct {
	OrderID string `json:"order_id"`
	Email   string `json:"email"`
	Name    string `json:"name"`
	URL     string `json:"url"` // the order's page in the shop
}

// Directory is a Shop that can be searched for a person, in ways that no index serves.
type Directory interface {
	// OrdersLike returns the ids of the orders whose id or reference Resembles the text.
	OrdersLike(ctx context.Context, text string) ([]string, error)
	// OrdersOf returns the ids of the orders whose buyer Is the one wanted. searched is false if the shop does not tell.
	OrdersOf(ctx context.Context, wanted Buyer) (ids []string, searched bool, err error)
	// Buyers returns none if the shop does not tell.
	Buyers(ctx context.Context, orderIDs []string) ([]Buyer, error)
}

// Is compares the address if one is wanted, and otherwise looks for every word of the name, in any order and letter case.
func (b Buyer) Is(wanted Buyer) bool {
	if wanted.Email != "" {
		return strings.EqualFold(strings.TrimSpace(b.Email), wanted.Email)
	}
	has := Parts(b.Name)
	return !slices.ContainsFunc(Parts(wanted.Name), func(word string) bool { return !slices.Contains(has, word) })
}

var lettersOrDigits = regexp.MustCompile(`[\pL\pM]+|\d+`)

// Parts are a text's runs of letters and runs of digits, in lower case. Numbers lose their leading zeros.
func Parts(text string) []string {
	parts := lettersOrDigits.FindAllString(strings.ToLower(text), -1)
	for i, part := range parts {
		parts[i] = strings.TrimLeft(part[:len(part)-1], "0") + part[len(part)-1:]
	}
	return parts
}

// Resembles reports whether someone who types the text may mean the id: they may change its letter case
// and its marks, and leave out a prefix.
func Resembles(typed, id string) bool {
	want, has := Parts(typed), Parts(id)
	return len(want) > 0 && len(want) <= len(has) && slices.Equal(want, has[len(has)-len(want):])
}

// Package setup drafts a configuration by looking at a shop's database.
package setup

import (
	"context"
	"fmt"
	"slices"

	"payrecon/internal/database"
	"payrecon/reconcile"
)

// Draft is what a configuration says about one shop.
type Draft struct {
	Platform string // blank for a schema that no preset knows
	Table    string
	About    string // what the query assumes

	Query      string
	Statuses   []Status
	AmountUnit string
	Timezone   string

	OrderID string // where Stripe's payments name their order
	Linking string // a comment that explains OrderID

	WebhookPath string     // blank where it is not known
	WordPress   *WordPress // nil for other platforms

	// Doubts are what a person must check.
	Doubts []Doubt
}

// Doubt is about one setting, such as orders.query.
type Doubt struct {
	Setting string `json:"setting"`
	Text    string `json:"text"`
}

func (d *Draft) doubt(setting, format string, args ...any) {
	d.Doubts = append(d.Doubts, Doubt{setting, fmt.Sprintf(format, args...)})
}

// Question has an answer that Check accepts, or a blank one.
type Question struct {
	Text  string
	Check func(answer string) error
}

// Options are what the user knows. Each may be left out.
type Options struct {
	Table    string
	Paid     []string // statuses
	Currency string
	// Ask puts a question to the user, and returns "" if there is no answer.
	Ask func(Question) string
}

// Inspect only reads: the catalog, and a bounded sample of a few tables.
func Inspect(ctx context.Context, db *database.DB, options Options) (*Draft, error) {
	s, err := readSchema(ctx, db)
	if err != nil {
		return nil, err
	}
	if options.Table != "" && !slices.ContainsFunc(s.tables, func(t *table) bool { return t.String() == options.Table }) {
		return nil, needsChoice("--table %q: the database's user sees no such table; mind the letter case, and write SCHEMA.TABLE outside the search path", options.Table)
	}
	if draft, err := s.recognise(ctx, options); draft != nil || err != nil {
		return draft, err
	}
	return s.propose(ctx, options)
}

func needsChoice(format string, args ...any) error {
	return &reconcile.SetupError{Reason: fmt.Sprintf(format, args...)}
}

// choose asks which of some names is meant, and returns -1 for no answer.
func (o Options) choose(question string, names []string) int {
	return slices.Index(names, o.Ask(Question{fmt.Sprintf("%s %s", question, quoteAll(names)), func(answer string) error {
		if !slices.Contains(names, answer) {
			return fmt.Errorf("type one of %s", quoteAll(names))
		}
		return nil
	}}))
}

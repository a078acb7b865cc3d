// Package check is the seam between a run and the topics that it reconciles. A Checker reads both sides of
// one topic and returns a Result; it changes no case and no checkpoint. Advance then moves the coverage.
package check

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"payrecon/reconcile"
)

// Checker reconciles one topic: orders, subscriptions or payouts.
type Checker interface {
	Topic() reconcile.Topic
	// Sources are all that it reads, the shop's side first.
	Sources() []reconcile.Source
	// Check judges what the scope names, and the open cases. A source that fails is part of the result.
	// An error means that the run cannot go on, as when the store fails.
	Check(ctx context.Context, scope Scope, open []*reconcile.Case) (Result, error)
}

// Watcher is a Checker whose findings can be fixed.
type Watcher interface {
	// Applied asks only the shop, which costs no provider a request, which of the completions it shows by now.
	Applied(ctx context.Context, completions []Completion) ([]bool, error)
}

// Settings are what every checker works by.
type Settings struct {
	Rules reconcile.Classifier
	// Settle is how long the two sides may take to agree after a change.
	Settle time.Duration
	// Horizon is how far back records are watched for changes that no listing shows.
	Horizon time.Duration
	// MinLinkedPercent of one side's records must have a counterpart, or nothing is judged: a setting is then likely wrong.
	MinLinkedPercent int

	// Redact masks secrets in the errors that reach a report or the store.
	Redact func(string) string
	Log    *slog.Logger
}

// LinkSample is the fewest records that say anything about the configuration.
const LinkSample = 50

func (s *Settings) TooFewLink(linked, unlinked int) bool {
	return linked+unlinked >= LinkSample && 100*linked < s.MinLinkedPercent*(linked+unlinked)
}

// Result is all that a check found.
type Result struct {
	// Assessments leave out what plainly agrees and has no case, unless the scope is of keys.
	Assessments []Assessment
	// Reads has an entry for each source that was read, or should have been.
	Reads []Read
	// Halt, if set, is why nothing could be judged. The other topics are then not checked.
	Halt  *Halt
	Notes []string
	// UsualNotes are those of Notes that follow from the settings alone.
	UsualNotes []string

	// Counts has the records, and in Matched the groups that got no assessment. Summarize adds the rest.
	Counts                 reconcile.Counts
	ProviderNet, OrdersNet reconcile.Sums
	// Window is the span of orders that was judged.
	Window  reconcile.Window
	Payouts []reconcile.Payout
	// Movements, Month and Covered are for a close.
	Month     reconcile.MonthDetails
	Movements []reconcile.Movement
	Covered   []reconcile.Covered

	// Listings are the payments as each provider listed them.
	Listings map[string]reconcile.Listing
	// Samples are the keys of a few payments of each provider, by which its account can be told from another.
	Samples map[string]reconcile.Keys
	// Renamed are the cases' payments that now have another id.
	Renamed []Renaming
	// Related are keys of other topics that a look-up led to.
	Related map[reconcile.Topic][]string

	// States and Orders are to be stored for the next run. A topic without a state keeps its old one.
	States map[reconcile.Topic]json.RawMessage
	Orders reconcile.OrderLists
}

// Halt is a problem that makes all of a check's data worthless.
type Halt struct {
	Source string
	Err    error
}

// Renaming gives a payment in a case's evidence the id that its file now gives it.
type Renaming struct {
	Case    *reconcile.Case
	Payment reconcile.Keyed
	NewID   string
}

// State decodes what a topic's checker stored in its last run.
func State[T any](scope *Scope, topic reconcile.Topic) (state T, err error) {
	if stored := scope.States[topic]; len(stored) > 0 {
		err = json.Unmarshal(stored, &state)
	}
	return state, err
}

// KeepState encodes a checker's state for Result.States.
func KeepState[T any](topic reconcile.Topic, state T) (map[reconcile.Topic]json.RawMessage, error) {
	encoded, err := json.Marshal(state)
	return map[reconcile.Topic]json.RawMessage{topic: encoded}, err
}

package reconcile

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// Link joins a payment to orders, whatever order the payment itself names; or it joins a bank's line to a payout.
// The JSON form of a person's link is stored.
type Link struct {
	Payment Keyed    `json:"payment"`
	Orders  []string `json:"orders,omitempty"` // their ids
	Payout  Keyed    `json:"payout,omitzero"`
	// Share is the payout's amount, which is its part of a line that pays several.
	Share Money `json:"share,omitzero"`
	// Earlier are the links of the same line to other payouts, the oldest first.
	Earlier []Link `json:"earlier,omitempty"`

	// The rest is blank unless a person made the link.
	By     string    `json:"by,omitempty"`
	At     time.Time `json:"at,omitzero"`
	Reason string    `json:"reason,omitempty"`
	Case   int64     `json:"case,omitzero"`
	// Former are the orders that the payment was linked to before.
	Former []string `json:"former,omitempty"`
	// Change numbers a shop's links in the order in which they were last made or undone, so that a run knows which are new to it.
	Change int64 `json:"change,omitzero"`
}

// Undone is true of a link that a person has taken back. It is kept so that the next run judges its records again.
func (l *Link) Undone() bool { return len(l.Orders) == 0 && l.Payout == Keyed{} }

// Parts has a link for each payout of the line, the oldest first. Any other link is its own only part.
func (l *Link) Parts() []Link {
	last := *l
	last.Earlier = nil
	return append(slices.Clone(l.Earlier), last)
}

// JoinLinks is the reverse of Parts.
func JoinLinks(parts []Link) Link {
	last := parts[len(parts)-1]
	last.Earlier = parts[:len(parts)-1]
	return last
}

// People's links are facts in the store's memory of this name, all under one key.
const LinksMemory, LinksKey = "/links", "links"

// Fact is the link as it is stored. A payment has one link, so a later one replaces it.
func (l *Link) Fact() Fact {
	encoded, _ := json.Marshal(l) // these types always encode
	return Fact{Key: LinksKey, Name: l.Payment.Provider + "/" + l.Payment.ID, Value: encoded}
}

// ReadLinks decodes stored links.
func ReadLinks(facts []Fact) ([]Link, error) {
	links := make([]Link, len(facts))
	for i, fact := range facts {
		if err := json.Unmarshal(fact.Value, &links[i]); err != nil {
			return nil, fmt.Errorf("read the stored link of %s: %w", fact.Name, err)
		}
	}
	return links, nil
}

// RecallLinks returns all that people have made, the undone ones too.
func RecallLinks(ctx context.Context, memory Memory) ([]Link, error) {
	facts, err := memory.Recall(ctx, []string{LinksKey})
	if err != nil {
		return nil, err
	}
	return ReadLinks(facts)
}

// Package sourcetest is the conformance suite that every provider passes against its own fake.
// sources/stripe/conformance_test.go shows its use.
package sourcetest

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

// Subject is a provider with its fake. The suite runs its cases at once, each with a fake of its own.
type Subject struct {
	// Start returns an empty fake that runs on the clock.
	Start func(now func() time.Time) Fake
	// Open returns the provider for the address, with a rate_limit high enough not to matter.
	Open func(baseURL string, env sources.Env) (reconcile.Provider, error)
	// Secrets are the credentials that Open uses.
	Secrets []string
	// WebhookKey is a well-formed webhook.secret that ends in a letter or a digit.
	WebhookKey secret.Value
	// Currencies are ISO codes: the usual one first, then one for each other way that the provider counts.
	Currencies []string
	// PageSize and Cap are the most payments in one reply and in one search. A test may lower them on both sides.
	PageSize, Cap int
	// PaidStatus is the text that marks a paid payment in the fake's replies, and UnknownStatus is what
	// the suite puts in its place: `"succeeded"` and `"levitating"`.
	PaidStatus, UnknownStatus string
	// Cannot gives the reason for each case that the provider cannot have.
	Cannot map[Case]string
}

type Fake struct {
	Handler http.Handler
	// Pay adds a payment that was created and collected in full at p.At, and returns its Payment.ID.
	Pay func(p Payment) (id string)
	// Refund pays back p.Amount of the payment at p.At.
	Refund func(id string, p Payment)
	// Trade, if set, adds one of each other thing that the provider shows, such as a dispute, a subscription and a payout.
	Trade func(at time.Time) Trade
}

// Trade has the ids of what Fake.Trade added. One that the provider does not have is blank.
type Trade struct{ Subscription, Payout string }

type Payment struct {
	OrderRef string
	Currency string // upper case
	Amount   string // in major units, with a point: 19.99
	At       time.Time
}

// Minor is the amount in units of 10^-decimals.
func (p Payment) Minor(decimals int32) int64 {
	return decimal.RequireFromString(p.Amount).Shift(decimals).IntPart()
}

// Case is a part of the suite that not every provider can have.
type Case string

const (
	Listing         Case = "listing"
	Caps            Case = "caps"
	Refunds         Case = "refunds"
	ByOrder         Case = "look-up by order"      // then such a query must get a Doubt
	ByPaymentID     Case = "look-up by payment id" // likewise
	OddReferences   Case = "odd references"
	Tokens          Case = "tokens"
	UnknownStatuses Case = "unknown statuses"
	Signing         Case = "signing"       // then Sign must return sources.ErrCannotSign
	SignatureAge    Case = "signature age" // then an old signature must still verify
	Replay          Case = "replay"
)

// Run runs the suite.
func Run(t *testing.T, s Subject) {
	// The cases mostly wait out retries, so they are not held to -parallel.
	var cases sync.WaitGroup
	defer cases.Wait()
	for _, c := range []struct {
		name  string
		needs Case
		run   func(*world)
	}{
		{"declarations", "", declarations},
		{"no payments", "", noPayments},
		{"paging", "", paging},
		{"caps", Caps, caps},
		{"currency decimals", "", currencies},
		{"time zones", "", timeZones},
		{"window edges", Listing, windowEdges},
		{"refund of an earlier payment", Refunds, lateRefund},
		{"unknown statuses", UnknownStatuses, unknownStatuses},
		{"each key", "", eachKey},
		{"hostile keys", "", hostileKeys},
		{"odd references", OddReferences, oddReferences},
		{"passing faults", "", passingFaults},
		{"lasting faults", "", lastingFaults},
		{"malformed replies", "", malformedReplies},
		{"clock", "", clockLead},
		{"token expiry", Tokens, tokenExpiry},
		{"refusals", "", refusals},
		{"signatures", Signing, signatures},
		{"events", "", events},
		{"replay", Replay, replay},
	} {
		cases.Go(func() {
			t.Run(c.name, func(t *testing.T) {
				if reason, declared := s.Cannot[c.needs]; declared {
					t.Skip(reason)
				}
				c.run(newWorld(t, &s))
			})
		})
	}
}

func (s *Subject) can(c Case) bool {
	_, declared := s.Cannot[c]
	return !declared
}

// declarations checks that Cannot is neither an excuse nor incomplete.
func declarations(w *world) {
	provider := w.open(nil)
	_, replays := provider.(sources.Replayer)
	_, err := w.scheme().Sign(w.scheme().Sample("1001", start), w.WebhookKey, start)
	for c, has := range map[Case]bool{
		Listing: provider.Abilities().Lists, Replay: replays, Signing: !isCannotSign(err),
		Caps: w.Cap > 0, Refunds: w.fake.Refund != nil, UnknownStatuses: w.PaidStatus != "",
	} {
		if has != w.can(c) {
			w.Errorf("%s: the subject has it: %v; Cannot declares it: %v", c, has, !w.can(c))
		}
	}
	for c, reason := range w.Cannot {
		if reason == "" {
			w.Errorf("Cannot gives no reason for %s", c)
		}
	}
	if abilities := provider.Abilities(); !abilities.Lists && len(abilities.BlindSpots) == 0 {
		w.Error("a provider that cannot list must say so in Abilities.BlindSpots")
	}
	if len(w.Secrets) == 0 {
		w.Error("Secrets is empty")
	}
}

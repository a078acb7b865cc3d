package check

import (
	"encoding/json"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

// Purpose is why a check is made.
type Purpose int

const (
	// Continue reads each source from its checkpoint to the present.
	Continue Purpose = iota
	// Explicit reads Scope.Window, and leaves the checkpoints alone.
	Explicit
	// Step reads Scope.Window as one part of a long backfill.
	Step
	// LookUp answers a person's question about Scope.Keys, and fills in each assessment's Dossier.
	LookUp
	// Reread reads Scope.Keys just before a fix or after it. Nothing may rest on a case's evidence that can be read afresh.
	Reread
)

// Scope says what to check: a window, or some keys.
type Scope struct {
	Purpose Purpose
	// Run is the number of the run.
	Run    int64
	Now    time.Time
	Window reconcile.Window
	Keys   []string

	// Coverage is where each source continues from.
	Coverage reconcile.Coverage
	States   map[reconcile.Topic]json.RawMessage
	// Daily is set for one continuing run a day. It lists the time since the last but one again,
	// reads the whole horizon of orders, and asks again about every open case.
	Daily bool
	// Providers narrows which are listed. All are still asked about the shop's records.
	Providers []string
	// Refused has the providers that must not be read, with the reason.
	Refused map[string]error
	// Replaced has, for each provider that was moved to another account, when that was confirmed.
	Replaced map[string]time.Time
	// Removed has, for each account that runs have read and that is no longer configured, the time up to which they did.
	Removed map[string]time.Time
	// WithPayments has the accounts in which earlier runs have seen a payment.
	WithPayments map[string]bool
	// NewAccounts are those whose credential a person confirms in this run.
	NewAccounts []string
	// Writes is set when cases will be stored, so that the shop must be the one that the store knows.
	Writes bool
	// SameShop is a person's word that the shop is the same, however many of its orders have gone.
	SameShop bool

	// CatchingUp marks a Step from the checkpoints, which moves them. WithoutOrders is for one whose orders were read long ago.
	CatchingUp, WithoutOrders bool
	// Listed is what the steps before this run have listed of each provider.
	Listed map[string]reconcile.Listing

	// Movements asks for the money that moved in the window. Recall and RecallPayouts are read even if no listing has them.
	Movements     bool
	Recall        []reconcile.Keyed
	RecallPayouts []string
	// OpeningKnown has the providers whose balance at the window's start an earlier close gives.
	OpeningKnown map[string]bool
}

// FirstWindow is how far back a source without a checkpoint is read.
const FirstWindow = 7 * times.Day

func (s *Scope) Continues() bool { return s.Purpose == Continue }
func (s *Scope) ByKeys() bool    { return s.Purpose == LookUp || s.Purpose == Reread }

// TrustsEvidence spares the providers questions about cases in which no listing shows a change.
func (s *Scope) TrustsEvidence() bool { return s.Continues() && !s.Daily || s.Purpose == Step }

func (s *Scope) Lists(provider string) bool {
	return !s.ByKeys() && (len(s.Providers) == 0 || slices.Contains(s.Providers, provider))
}

// Sums reports whether money that moved at the time counts towards the movements.
func (s *Scope) Sums(at time.Time) bool { return s.Movements && s.Window.Contains(at) }

// end is rounded up, since sources count in seconds.
func (s *Scope) end() time.Time { return s.Now.Truncate(time.Second).Add(time.Second) }

// FirstCheckpoint makes a later window begin where this run's first one does.
func (s *Scope) FirstCheckpoint(settle time.Duration) time.Time {
	return s.end().Add(-FirstWindow).Add(settle)
}

// Start is the time from which a source has yet to be read without a gap. It is zero for one that no run has read.
func Start(c reconcile.Checkpoint) time.Time {
	start := c.Reached
	if len(c.Unread) > 0 {
		start = times.Earlier(start, c.Unread[0].From)
	}
	return times.Earlier(start, c.Through)
}

// WindowOf is the time to read of a source. It overlaps the last window by settle.
func (s *Scope) WindowOf(source reconcile.Source, settle time.Duration) reconcile.Window {
	if !s.Continues() {
		return s.Window
	}
	checkpoint := s.Coverage[source]
	start := Start(checkpoint)
	if checkpoint.Reached.IsZero() {
		start = times.Earlier(start, s.FirstCheckpoint(settle))
	}
	// A checkpoint ahead of the clock would leave the window empty.
	start = times.Earlier(start, s.Now)
	return reconcile.Window{From: start.Add(-settle).Truncate(time.Second), To: s.end()}
}

// Request is the listing to ask a provider for.
func (s *Scope) Request(source reconcile.Source, settle time.Duration) reconcile.ListRequest {
	request := reconcile.ListRequest{Window: s.WindowOf(source, settle), Resume: s.Continues(), DateCaptures: s.Movements}
	if request.Resume {
		request.Cursor = s.Coverage[source].Cursor
		request.BetweenDaily = !s.Daily
	}
	return request
}

// mostToRelist bounds what a daily run lists again, so that a long backfill is confirmed over several nights.
const mostToRelist = 10 * times.Day

// Relists reports whether this is a daily run, or makes up for one that could not read the source.
func (s *Scope) Relists(source reconcile.Source) bool {
	return s.Daily || s.Continues() && s.Coverage[source].MissedDaily
}

// Relisting is the time that earlier runs listed only once, and that this run lists again.
// A list can answer and be wrong, and this makes up for one bad night. It is empty unless the run Relists.
func (s *Scope) Relisting(source reconcile.Source, settle time.Duration) reconcile.Window {
	confirmed := s.Coverage[source].Confirmed
	if !s.Relists(source) || confirmed.IsZero() {
		return reconcile.Window{}
	}
	return reconcile.Window{From: confirmed, To: times.Earlier(s.WindowOf(source, settle).From, confirmed.Add(mostToRelist))}
}

// Rechecking is the newest part of the source's Recheck, which a continuing run lists.
func (s *Scope) Rechecking(source reconcile.Source) reconcile.Window {
	left := s.Coverage[source].Recheck
	if !s.Continues() || left.Empty() {
		return reconcile.Window{}
	}
	return reconcile.Window{From: times.Later(left.From, left.To.Add(-mostToRelist)), To: left.To}
}

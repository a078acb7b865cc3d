package reconcile

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"payrecon/reconcile/internal/words"

	"github.com/cespare/xxhash/v2"
)

type CaseState string

const (
	CaseOpen     CaseState = "open"
	CaseAccepted CaseState = "accepted" // by a person, until its amounts change
	CaseClosed   CaseState = "closed"
)

// Case is a finding that is kept until the data agree or a person accepts it.
type Case struct {
	Number int64 // zero until stored
	Finding
	State                CaseState
	OpenedRun, ClosedRun int64
	ClosedAt             time.Time

	// Stake digests the amounts, and Digest everything that the explanation rests on.
	Stake, Digest int64
	Evidence      Evidence
	// Stale is set when the evidence may lack a change, so that the next run asks the providers again.
	Stale bool
	// AwaitsFollowUp is set when the data agree, and the case stays open only for Repair.FollowUp.
	AwaitsFollowUp bool
	// Lookalikes are the orders that a payment without an order may be for.
	Lookalikes []string
	// Cause is what the records of a NotChecked case have in common.
	Cause string

	Repair

	// What people have decided.
	SnoozedUntil time.Time
	// Approved lets one fix be sent that would otherwise wait for a person.
	Approved bool
	Assignee string
	// ProposedBy has accepted the case, which stays open until a second person does.
	ProposedBy string
	// Revision counts the changes of the amounts, from 1.
	Revision int64

	// Dirty is set when the case differs from the stored one. Unsaved are its new events.
	Dirty   bool
	Unsaved []Event
}

// Evidence is both sides as last read.
type Evidence struct {
	Stored []byte // Sides as JSON
	// Read stands in for Stored in a run's new cases, which would otherwise hold a copy of all their records.
	Read func() Sides
}

func (e Evidence) JSON() []byte {
	if e.Read == nil {
		return e.Stored
	}
	return e.Read().Evidence().Stored
}

func (s Sides) Evidence() Evidence {
	// The only error that these types can give is a year past 9999, which the sources keep out.
	encoded, _ := json.Marshal(&s)
	return Evidence{Stored: encoded}
}

// Repair is what was tried for a case. It is stored as JSON.
type Repair struct {
	Attempts    int       `json:"attempts,omitzero"`
	LastAttempt time.Time `json:"last_attempt,omitzero"`
	LastOutcome Outcome   `json:"last_outcome,omitempty"`
	// LastEvent is the event that the last attempt sent, if its route tells.
	LastEvent string `json:"last_event,omitempty"`
	// Failure is what went wrong with the last attempt.
	Failure string `json:"failure,omitempty"`
	// Refusal is why trying again cannot help.
	Refusal string `json:"refusal,omitempty"`
	// FollowUp is what a person must do even once the order reads paid.
	FollowUp string `json:"follow_up,omitempty"`
	// ApprovalSeen is set when the next step was decided with the case's approval in mind.
	ApprovalSeen bool `json:"approval_seen,omitzero"`
}

// Event is a line of a case's history, which is only ever added to.
type Event struct {
	At     time.Time
	Actor  string
	Type   EventType
	Detail string
}

// SystemActor is the actor of the events that no person caused.
const SystemActor = "payrecon"

type EventType string

const (
	EventOpened       EventType = "opened"
	EventChanged      EventType = "changed"
	EventReopened     EventType = "reopened"
	EventReclassified EventType = "reclassified"
	EventAttempted    EventType = "attempted"
	EventSent         EventType = "sent"
	EventFailed       EventType = "failed"
	EventFixed        EventType = "fixed"
	EventCleared      EventType = "cleared"

	// What people do. They may also reopen a case.
	EventAssigned  EventType = "assigned"
	EventNoted     EventType = "noted"
	EventSnoozed   EventType = "snoozed"
	EventProposed  EventType = "proposed" // an acceptance that waits for a second person
	EventAccepted  EventType = "accepted"
	EventApproved  EventType = "approved"
	EventLinked    EventType = "linked"
	EventUnlinked  EventType = "unlinked"
	EventWithdrawn EventType = "withdrawn" // a snooze, a proposal or an approval; the case stays open
)

// CaseID is the name by which people know a case.
func CaseID(number int64) string { return "C-" + strconv.FormatInt(number, 10) }

// Anchor is the number under which the store finds a case again. Stores hold it, so it must never change.
func (c *Case) Anchor() int64 {
	if c.Kind == NotChecked {
		return OrderAnchor("not checked: " + c.Cause)
	}
	if len(c.OrderIDs) > 0 {
		return OrderAnchor(c.OrderIDs[0])
	}
	return PaymentAnchor(words.First(c.PaymentIDs))
}

func OrderAnchor(id string) int64   { return int64(xxhash.Sum64String(id) &^ 1) }
func PaymentAnchor(id string) int64 { return int64(xxhash.Sum64String(id) | 1) }

// Sides are the records behind a case.
type Sides struct {
	Orders   []Order   `json:"orders,omitempty"`
	Payments []Payment `json:"payments,omitempty"`

	Access       *Access       `json:"access,omitempty"`
	Subscription *Subscription `json:"subscription,omitempty"`

	Entries []Entry `json:"entries,omitempty"`
	Payout  *Payout `json:"payout,omitempty"`
	// Deposits are the bank's lines that could be the payout's or, without a payout, the one that lacks it.
	Deposits []Receipt `json:"deposits,omitempty"`
	// Debits are the bank's lines that are linked to no order, and could be the refund of these.
	Debits []Keyed `json:"debits,omitempty"`
}

func (s Sides) Empty() bool {
	return len(s.Orders)+len(s.Payments)+len(s.Entries)+len(s.Deposits) == 0 && s.Access == nil && s.Subscription == nil && s.Payout == nil
}

func (c *Case) Sides() (sides Sides, err error) {
	if err := json.Unmarshal(c.Evidence.JSON(), &sides); err != nil {
		return sides, fmt.Errorf("read the evidence of case %s: %w", c.Case, err)
	}
	return sides, nil
}

// SaysTheSame reports whether a finding that was just made would leave the case's records and words as they are.
func (c *Case) SaysTheSame(found *Case) bool {
	return c.Digest == found.Digest && c.Stale == found.Stale && c.AwaitsFollowUp == found.AwaitsFollowUp &&
		c.Explanation == found.Explanation && c.Provider == found.Provider
}

// Anchors are those that a case about the orders and payments could have.
func (s Sides) Anchors() (anchors []int64) {
	for i := range s.Orders {
		anchors = append(anchors, OrderAnchor(s.Orders[i].ID))
	}
	for i := range s.Payments {
		anchors = append(anchors, PaymentAnchor(s.Payments[i].ID))
	}
	return anchors
}

package reconcile

import (
	"fmt"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json" // for speed: a run may write or read every open case
	"github.com/go-json-experiment/json/jsontext"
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
	// Evidence is both sides as last read; see Sides.
	Evidence Evidence

	Repair
	SnoozedUntil time.Time
	// Approved lets one fix be sent that would otherwise wait for a person.
	Approved bool

	Unsaved []Event
	dirty   bool
	// inboxStep is the Step of the case's Trail in this run.
	inboxStep string
}

// Evidence is Sides as JSON. A run's new cases write theirs only when it is asked for, and then do not keep it.
type Evidence struct {
	Stored []byte
	book   *book
	root   node
}

func (e Evidence) JSON() []byte {
	if e.book == nil {
		return e.Stored
	}
	var g group
	e.book.load(e.root, &g)
	g.sort()
	return Sides{Orders: g.orders, Payments: g.telling()}.evidence().Stored
}

func (s Sides) evidence() Evidence {
	// The only error that these types can give is a year past 9999, which packing keeps out.
	encoded, _ := json.Marshal(&s, jsontext.AllowInvalidUTF8(true))
	return Evidence{Stored: encoded}
}

// Repair is what was tried for a case. It is stored as JSON.
type Repair struct {
	Attempts    int       `json:"attempts,omitzero"`
	LastAttempt time.Time `json:"last_attempt,omitzero"`
	LastOutcome Outcome   `json:"last_outcome,omitempty"`
	// Failure is what went wrong with the last attempt.
	Failure string `json:"failure,omitempty"`
	// Refusal is why trying again cannot help.
	Refusal string `json:"refusal,omitempty"`
	// FollowUp is what a person must do even once the order reads paid.
	FollowUp string `json:"follow_up,omitempty"`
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
	EventWithdrawn EventType = "withdrawn" // a snooze, a proposal or an approval; the case stays open
)

// CaseID is the name by which people know a case.
func CaseID(number int64) string { return "C-" + strconv.FormatInt(number, 10) }

// Anchor is the number under which the store finds a case again. Stores hold it, so it must never change.
func (c *Case) Anchor() int64 {
	if len(c.OrderIDs) > 0 {
		return OrderAnchor(c.OrderIDs[0])
	}
	return PaymentAnchor(first(c.PaymentIDs))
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
}

func (s Sides) empty() bool {
	return len(s.Orders)+len(s.Payments)+len(s.Entries) == 0 && s.Access == nil && s.Subscription == nil && s.Payout == nil
}

func (c *Case) Sides() (sides Sides, err error) {
	err = c.readSides(&sides)
	return sides, err
}

// readSides reuses the memory of the orders and payments.
func (c *Case) readSides(sides *Sides) error {
	*sides = Sides{Orders: sides.Orders[:0], Payments: sides.Payments[:0]}
	if err := json.Unmarshal(c.Evidence.JSON(), sides); err != nil {
		return fmt.Errorf("read the evidence of case %s: %w", c.Case, err)
	}
	return nil
}

func (c *Case) record(at time.Time, event EventType, detail string) {
	c.Unsaved = append(c.Unsaved, Event{at, SystemActor, event, detail})
	c.dirty = true
}

// advise sets what is to be done about the case.
func (c *Case) advise(at time.Time, decision Decision, outcome Outcome, nextStep string) {
	if c.Number != 0 && (c.Action != decision.Action || c.Severity != decision.Severity) {
		c.record(at, EventReclassified, fmt.Sprintf("Now %s, %s (rule %s). %s", decision.Action, decision.Severity, decision.Rule, nextStep))
	}
	c.dirty = c.dirty || !c.decidesAs(decision) || c.Outcome != outcome || c.NextStep != nextStep
	c.Decision = decision
	c.Outcome = outcome
	c.NextStep = nextStep
}

// digests notice a change between runs. They are stored, so a change here reopens accepted cases.
func digests(s story) (stake, digest int64) {
	var buffer [256]byte
	w := packer(buffer[:0]).text(string(s.currency))
	for _, a := range [...]Amount{s.worth, s.collected, s.paidBack, s.captured, s.refunded, s.lost, s.contested} {
		w = w.amount(a)
	}
	for _, m := range s.elsewhere {
		if !m.Amount.IsZero() {
			w = w.text(m.String())
		}
	}
	stake = int64(xxhash.Sum64(w))
	for i := range s.orders {
		w = w.orderKeys(&s.orders[i]).orderState(&s.orders[i]).number(seconds(s.orders[i].UpdatedAt))
	}
	for i := range s.telling {
		p := &s.telling[i]
		w = w.text(p.ID).text(p.RawStatus).text(p.Invalid).number(uint64(p.Status)).amount(p.Amount)
		for _, refund := range p.Refunds {
			w = w.number(uint64(refund.Status))
		}
		for _, dispute := range p.Disputes {
			w = w.text(string(dispute.State)).number(seconds(dispute.RespondBy))
		}
	}
	return stake, int64(xxhash.Sum64(w))
}

func (p packer) orderKeys(o *Order) packer { return p.text(o.ID).text(o.Reference).text(o.PaymentID) }

// orderState writes the rest that a comparison can see of an order, except its times.
func (p packer) orderState(o *Order) packer {
	return p.orderWords(o).orderAmounts(o.Amount, o.Captured, o.Refunded)
}

func (p packer) orderWords(o *Order) packer {
	return p.text(o.Provider).text(o.CustomerID).text(o.RawStatus).text(o.Invalid).text(string(o.Currency)).number(uint64(o.Status))
}

func (p packer) orderAmounts(amount, captured, refunded Amount) packer {
	return p.amount(amount).amount(captured).amount(refunded)
}

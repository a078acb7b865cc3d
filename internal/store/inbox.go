package store

import (
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"payrecon/reconcile"
	"payrecon/sources"
)

// InboxState is how far an event has come.
type InboxState string

const (
	Waiting   InboxState = "waiting"
	Delivered InboxState = "delivered"
	Stale     InboxState = "stale"    // it would have moved the payment backwards
	Failed    InboxState = "failed"   // the quick retries are used up
	Refused   InboxState = "refused"  // another try would get the same answer
	Expired   InboxState = "expired"  // its payload was erased before it could be delivered
	Rejected  InboxState = "rejected" // not verified, and so only a request that claims to be an event
)

// InboxStates ends with Rejected.
var InboxStates = []InboxState{Waiting, Delivered, Stale, Failed, Refused, Expired, Rejected}

// Retriable states are those in which another try can only help.
func (s InboxState) Retriable() bool {
	return s == Waiting || s == Failed || s == Refused || s == Rejected
}

// Signature is the result of verifying a request.
type Signature string

const (
	ValidSignature     Signature = "valid"
	BadSignature       Signature = "bad"
	UncheckedSignature Signature = "unchecked"
)

// InboxEvent is a notification and what became of it.
type InboxEvent struct {
	Number   int64
	Provider string
	sources.Event
	Key        string // unique within the provider
	Lane       int64
	ReceivedAt time.Time
	// RejectedAt is the real arrival time of an event that was first rejected and later verified. It is not stored.
	RejectedAt time.Time
	// Duplicate is set by Add on a repeat of a delivered event that it has not queued again. It is not stored.
	Duplicate bool
	Signature Signature
	// Payload is read only on request, and is nil once erased.
	Payload *sources.Notification

	State     InboxState
	Due       time.Time
	Attempts  int
	Failures  int // since it was last queued; of a rejected request, how often it came
	History   []InboxAttempt
	LastError string
	// RepeatFrom, if set, is the time from which a repeat from the provider is delivered to the shop again, and not dropped as a
	// duplicate.
	RepeatFrom time.Time
	Hastened   bool // it had its extra try after the shop recovered
	Forced     bool // a person wants it sent even if it is stale
}

// AnyRepeat is a RepeatFrom so early that the next repeat is always delivered, whatever the machines' clocks say.
var AnyRepeat = fromMicros(1)

// InboxAttempt is stored before the post, so one that is not Finished is under way or was cut off by a crash.
type InboxAttempt struct {
	At       time.Time `json:"at"`
	Finished bool      `json:"finished"`
	TimedOut bool      `json:"timed_out,omitempty"`
	Status   int       `json:"http_status,omitempty"`
	Error    string    `json:"error,omitempty"`
}

// Inbox is the store of the webhook inbox. It never takes the run's lease.
type Inbox struct {
	s *Store
	// Writers of one process queue here, which is fairer and quicker than SQLite's polling for its lock. In PostgreSQL, Add does not take
	// it.
	writers sync.Mutex
}

func (s *Store) Inbox() *Inbox {
	s.db.SetMaxIdleConns(5) // two for repeats, and one each to deliver, watch and answer a page
	return &Inbox{s: s}
}

// Lane names the queue of a payment, or of an order whose events name no payment.
func (in *Inbox) Lane(provider, key string) int64 {
	return int64(xxhash.Sum64String(in.s.shop + "\x00" + provider + "\x00" + storable(key)))
}

// lockEventWrites blocks other writers of existing events until the transaction ends. In SQLite every write transaction does so already.
func (in *Inbox) lockEventWrites(t tx) error {
	if in.s.lockCases == "" {
		return nil
	}
	return t.exec(in.s.lockCases, in.Lane("", "writers"))
}

// numberList writes numbers into a query, where there may be more than it can have parameters.
func numberList(numbers []int64) string {
	text, _ := json.Marshal(numbers) // numbers always encode
	return "(" + string(text[1:len(text)-1]) + ")"
}

const inboxColumns = `id, provider, event_key, event_id, type, payment_id, order_ref, status, lane, occurred_at, received_at,
	signature, state, due_at, last_error, attempts, failures, history, repeat_from, hastened, forced`

func inboxEvents(t tx, where string, args ...any) (events []*InboxEvent, err error) {
	rows, err := t.QueryContext(t.ctx, t.Rebind("SELECT "+inboxColumns+" FROM inbox_events WHERE "+where), args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var (
			e                         InboxEvent
			status                    string
			history                   []byte
			at, received, due, repeat int64
		)
		if err := rows.Scan(&e.Number, &e.Provider, &e.Key, &e.ID, &e.Type, &e.PaymentID, &e.OrderRef, &status, &e.Lane, &at, &received,
			&e.Signature, &e.State, &due, &e.LastError, &e.Attempts, &e.Failures, &history, &repeat, &e.Hastened, &e.Forced); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(history, &e.History); err != nil {
			return nil, err
		}
		e.Status, _ = reconcile.ParseStatus(status)
		e.At = fromMicros(at)
		e.ReceivedAt = fromMicros(received)
		e.Due = fromMicros(due)
		e.RepeatFrom = fromMicros(repeat)
		events = append(events, &e)
	}
	return events, rows.Err()
}

func loadPayloads(t tx, events []*InboxEvent) error {
	if len(events) == 0 {
		return nil
	}
	var rows []struct {
		ID           int64
		Header, Body []byte
	}
	if err := t.all(&rows, "SELECT id, header, body FROM inbox_events WHERE header <> '' AND id IN "+numberList(eventNumbers(events))); err != nil {
		return err
	}
	for _, row := range rows {
		e := events[slices.IndexFunc(events, func(e *InboxEvent) bool { return e.Number == row.ID })]
		e.Payload = &sources.Notification{Body: row.Body}
		if err := json.Unmarshal(row.Header, &e.Payload.Header); err != nil {
			return err
		}
	}
	return nil
}

func eventNumbers(events []*InboxEvent) []int64 {
	numbers := make([]int64, len(events))
	for i, e := range events {
		numbers[i] = e.Number
	}
	return numbers
}

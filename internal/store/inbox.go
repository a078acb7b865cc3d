package store

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"payrecon/internal/database"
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
	Signature  Signature
	// Payload is read only on request, and is nil once erased.
	Payload *sources.Notification

	State     InboxState
	Due       time.Time
	Attempts  int
	Failures  int // since it was last queued
	History   []InboxAttempt
	LastError string
	// RepeatFrom, if set, is when a repeat from the provider begins to mean that the shop should get the event again.
	RepeatFrom time.Time
	Hastened   bool // it had its extra try after the shop recovered
	Forced     bool // a person wants it sent even if it is stale
}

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
	// Writers of one process queue here, which is fairer and quicker than SQLite's polling for its lock.
	// In PostgreSQL adding needs no turn.
	turn sync.Mutex
}

func (s *Store) Inbox() *Inbox {
	s.db.SetMaxIdleConns(4) // one each to receive, deliver, watch and answer a page
	return &Inbox{s: s}
}

// Lane names the queue of a payment, or of an order whose events name no payment.
func (in *Inbox) Lane(provider, key string) int64 {
	return int64(xxhash.Sum64String(in.s.shop + "\x00" + provider + "\x00" + storable(key)))
}

// KeptRejections is how many of a provider's rejected requests are kept, the newest.
const KeptRejections = 2000

// Add commits the events together. One that is there already is left as it is, unless its RepeatFrom has come.
func (in *Inbox) Add(ctx context.Context, events []*InboxEvent) error {
	// Replicas insert in one order, so that they cannot deadlock.
	events = slices.SortedStableFunc(slices.Values(events), func(a, b *InboxEvent) int {
		return cmp.Or(strings.Compare(a.Provider, b.Provider), strings.Compare(a.Key, b.Key))
	})
	if in.s.db.Dialect == database.SQLite {
		in.turn.Lock()
		defer in.turn.Unlock()
	}
	return in.s.transact(ctx, "keep notifications", false, func(t tx) error {
		var lanes []int64
		var rejecting []string
		err := insertAll(t, `INSERT INTO inbox_events (shop, provider, event_key, event_id, type, payment_id, order_ref, status, lane,
			occurred_at, received_at, signature, state, due_at, last_error, header, body) VALUES %s ON CONFLICT DO NOTHING`, events,
			func(args []any, e *InboxEvent) []any {
				lane := in.Lane(e.Provider, cmp.Or(e.PaymentID, e.OrderRef, e.Key))
				if e.State != Rejected {
					lanes = append(lanes, lane)
				} else if !slices.Contains(rejecting, e.Provider) {
					rejecting = append(rejecting, e.Provider)
				}
				return append(args, in.s.shop, e.Provider, storable(e.Key), storable(e.ID), storable(e.Type), storable(e.PaymentID), storable(e.OrderRef),
					e.Status.String(), lane, micros(e.At), micros(e.ReceivedAt), string(e.Signature), string(e.State), micros(e.Due),
					storable(e.LastError), headerText(e.Payload.Header), e.Payload.Body)
			})
		if err != nil {
			return err
		}
		if err := in.passRepeats(t, events, lanes); err != nil {
			return err
		}
		return in.trimRejected(t, rejecting)
	})
}

func headerText(header http.Header) string {
	text, _ := json.Marshal(header) // text always encodes
	return string(text)
}

// passRepeats takes the repeat's payload, as the first may be erased or its signature too old to forward.
func (in *Inbox) passRepeats(t tx, events []*InboxEvent, lanes []int64) error {
	if len(lanes) == 0 {
		return nil
	}
	var open []struct {
		ID       int64
		Provider string
		Key      string `db:"event_key"`
	}
	if err := t.all(&open, "SELECT id, provider, event_key FROM inbox_events WHERE repeat_from > 0 AND lane IN "+numberList(lanes)); err != nil {
		return err
	}
	for _, row := range open {
		i := slices.IndexFunc(events, func(e *InboxEvent) bool { return e.Provider == row.Provider && storable(e.Key) == row.Key })
		if i < 0 {
			continue
		}
		if err := in.hold(t); err != nil {
			return err
		}
		now, payload := micros(events[i].ReceivedAt), events[i].Payload
		if err := t.exec(`UPDATE inbox_events SET state = CASE state WHEN 'failed' THEN state ELSE 'waiting' END,
			failures = CASE state WHEN 'failed' THEN failures ELSE 0 END, due_at = ?, repeat_from = 0, header = ?, body = ?
			WHERE id = ? AND repeat_from BETWEEN 1 AND ?`, now, headerText(payload.Header), payload.Body, row.ID, now); err != nil {
			return err
		}
	}
	return nil
}

func (in *Inbox) trimRejected(t tx, providers []string) error {
	for _, provider := range providers {
		if err := in.hold(t); err != nil {
			return err
		}
		if err := t.exec(`DELETE FROM inbox_events WHERE id IN (SELECT id FROM inbox_events WHERE shop = ? AND provider = ? AND state = 'rejected'
			ORDER BY received_at DESC, id DESC LIMIT 100000 OFFSET ?)`, in.s.shop, provider, KeptRejections); err != nil {
			return err
		}
	}
	return nil
}

// hold keeps out every other writer of existing events until the transaction ends. In SQLite any writer does.
func (in *Inbox) hold(t tx) error {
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
		e.At, e.ReceivedAt, e.Due, e.RepeatFrom = fromMicros(at), fromMicros(received), fromMicros(due), fromMicros(repeat)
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

package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"payrecon/internal/database"
)

// KeptRejections is how many of a provider's rejected requests are kept: those that read like events first, and then the newest.
const KeptRejections = 2000

// Adders is how many calls of Add are worth making at once: with a server, one can travel while the other is stored.
func (in *Inbox) Adders() int {
	if in.s.db.Dialect == database.SQLite {
		return 1
	}
	return 2
}

// Add commits the events together. One that is there already is left as it is, unless its RepeatFrom has come.
func (in *Inbox) Add(ctx context.Context, events []*InboxEvent) error {
	// Replicas insert in one order, so that they cannot deadlock.
	events = slices.SortedStableFunc(slices.Values(events), func(a, b *InboxEvent) int {
		return cmp.Or(strings.Compare(a.Provider, b.Provider), strings.Compare(a.Key, b.Key))
	})
	if in.s.db.Dialect == database.SQLite {
		in.writers.Lock()
		defer in.writers.Unlock()
	}
	rows := make([]inboxRow, len(events))
	var lanes []int64
	rejected := map[string][]any{} // keys, by provider
	for i, e := range events {
		rows[i] = inboxRow{
			Provider: e.Provider, Key: storable(e.Key), EventID: storable(e.ID), Type: storable(e.Type), PaymentID: storable(e.PaymentID),
			OrderRef: storable(e.OrderRef), Status: e.Status.String(), Lane: in.Lane(e.Provider, cmp.Or(e.PaymentID, e.OrderRef, e.Key)),
			OccurredAt: micros(e.At), ReceivedAt: micros(e.ReceivedAt), Signature: string(e.Signature), State: string(e.State),
			Due: micros(e.Due), LastError: storable(e.LastError), Header: headerText(e.Payload.Header), body: e.Payload.Body,
		}
		if e.State != Rejected {
			lanes = append(lanes, rows[i].Lane)
		} else {
			rejected[e.Provider] = append(rejected[e.Provider], rows[i].Key)
		}
	}
	const doing = "keep notifications"
	if in.s.db.Dialect == database.Postgres {
		if allNew, err := in.insertInOneTrip(ctx, rows); err != nil {
			return fmt.Errorf("store: %s: %w", doing, err)
		} else if allNew && len(rejected) == 0 {
			return nil
		}
	}
	return in.s.transact(ctx, doing, false, func(t tx) error {
		if in.s.db.Dialect == database.SQLite {
			if err := insertAll(t, intoInbox+"VALUES %s ON CONFLICT DO NOTHING", rows, in.rowValues); err != nil {
				return err
			}
		}
		if err := in.requeueRepeats(t, events, lanes); err != nil {
			return err
		}
		return in.noteRejected(t, rejected)
	})
}

type inboxRow struct {
	Provider   string `json:"provider"`
	Key        string `json:"event_key"`
	EventID    string `json:"event_id"`
	Type       string `json:"type"`
	PaymentID  string `json:"payment_id"`
	OrderRef   string `json:"order_ref"`
	Status     string `json:"status"`
	Lane       int64  `json:"lane"`
	OccurredAt int64  `json:"occurred_at"`
	ReceivedAt int64  `json:"received_at"`
	Signature  string `json:"signature"`
	State      string `json:"state"`
	Due        int64  `json:"due_at"`
	LastError  string `json:"last_error"`
	Header     string `json:"header"`
	// Start and Size place the body among all the bodies.
	Start int `json:"start"`
	Size  int `json:"size"`
	body  []byte
}

const addedColumns = `provider, event_key, event_id, type, payment_id, order_ref, status, lane, occurred_at, received_at, signature, state, due_at, last_error, header`

const intoInbox = "INSERT INTO inbox_events (shop, " + addedColumns + ", body) "

func (in *Inbox) rowValues(args []any, r inboxRow) []any {
	return append(args, in.s.shop, r.Provider, r.Key, r.EventID, r.Type, r.PaymentID, r.OrderRef, r.Status, r.Lane,
		r.OccurredAt, r.ReceivedAt, r.Signature, r.State, r.Due, r.LastError, r.Header, r.body)
}

// separators undoes encoding/json's escapes of characters beyond ASCII, which a database in SQL_ASCII refuses.
var separators = strings.NewReplacer(`\\`, `\\`, `\u2028`, "\u2028", `\u2029`, "\u2029")

// insertInOneTrip commits in one round trip, where a transaction takes five. The rows go as JSON, because
// PostgreSQL takes longer to plan a parameter for each value than to store them.
func (in *Inbox) insertInOneTrip(ctx context.Context, rows []inboxRow) (allNew bool, err error) {
	bodies, start := make([][]byte, len(rows)), 1
	for i := range rows {
		r := &rows[i]
		bodies[i] = r.body
		r.Start = start
		r.Size = len(r.body)
		start += r.Size
	}
	encoded, _ := json.Marshal(rows) // text and numbers always encode
	text := string(encoded)
	if strings.Contains(text, `\u202`) {
		text = separators.Replace(text)
	}
	result, err := in.s.autocommit.ExecContext(ctx, intoInbox+"SELECT $1, "+addedColumns+`, substring(CAST($2 AS BYTEA) FROM start FOR size) FROM json_to_recordset($3) AS r (
		provider TEXT, event_key TEXT, event_id TEXT, type TEXT, payment_id TEXT, order_ref TEXT, status TEXT, lane BIGINT, occurred_at BIGINT,
		received_at BIGINT, signature TEXT, state TEXT, due_at BIGINT, last_error TEXT, header TEXT, start INTEGER, size INTEGER)
		ON CONFLICT DO NOTHING`, in.s.shop, bytes.Join(bodies, nil), text)
	if err != nil {
		return false, err
	}
	added, err := result.RowsAffected()
	return added == int64(len(rows)), err
}

func headerText(header http.Header) string {
	text, _ := json.Marshal(header) // text always encodes
	return string(text)
}

// requeueRepeats queues again the events whose RepeatFrom has come. It stores the repeat's payload, as the first may be erased or its
// signature too old to forward. An erased event counts as newly received, or the next Prune would erase it again.
func (in *Inbox) requeueRepeats(t tx, events []*InboxEvent, lanes []int64) error {
	if len(lanes) == 0 {
		return nil
	}
	var open []struct {
		ID       int64
		Provider string
		Key      string `db:"event_key"`
		From     int64  `db:"repeat_from"`
		State    InboxState
	}
	if err := t.all(&open, `SELECT id, provider, event_key, repeat_from, state FROM inbox_events
		WHERE (repeat_from > 0 OR state = 'delivered') AND lane IN `+numberList(lanes)); err != nil {
		return err
	}
	for _, row := range open {
		repeats := func(e *InboxEvent) bool { return e.Provider == row.Provider && storable(e.Key) == row.Key }
		i := slices.IndexFunc(events, func(e *InboxEvent) bool {
			return repeats(e) && row.From > 0 && micros(cmp.Or(e.RejectedAt, e.ReceivedAt)) >= row.From
		})
		if i < 0 {
			for _, e := range events {
				e.Duplicate = e.Duplicate || repeats(e) && row.State == Delivered
			}
			continue
		}
		if err := in.lockEventWrites(t); err != nil {
			return err
		}
		now, payload := micros(events[i].ReceivedAt), events[i].Payload
		if err := t.exec(`UPDATE inbox_events SET state = CASE state WHEN 'failed' THEN state ELSE 'waiting' END,
			failures = CASE state WHEN 'failed' THEN failures ELSE 0 END, due_at = ?, repeat_from = 0,
			received_at = CASE header WHEN '' THEN ? ELSE received_at END, header = ?, body = ?
			WHERE id = ? AND repeat_from BETWEEN 1 AND ?`, now, now, headerText(payload.Header), payload.Body, row.ID, now); err != nil {
			return err
		}
	}
	return nil
}

// noteRejected counts each arrival of a rejected request, since a provider's retries may be identical. It then deletes those beyond
// KeptRejections.
func (in *Inbox) noteRejected(t tx, rejected map[string][]any) error {
	for provider, keys := range rejected {
		if err := in.lockEventWrites(t); err != nil {
			return err
		}
		if err := t.exec("UPDATE inbox_events SET failures = failures + 1 WHERE event_key IN ("+placeholders(len(keys))+") AND shop = ? AND provider = ?",
			append(keys, in.s.shop, provider)...); err != nil {
			return err
		}
		if err := t.exec(`DELETE FROM inbox_events WHERE id IN (SELECT id FROM inbox_events WHERE shop = ? AND provider = ? AND state = 'rejected'
			ORDER BY type = '', received_at DESC, id DESC LIMIT 100000 OFFSET ?)`, in.s.shop, provider, KeptRejections); err != nil {
			return err
		}
	}
	return nil
}

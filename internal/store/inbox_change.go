package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// ClaimLife is how long a lane stays with a worker, by the database's clock.
const ClaimLife = 45 * time.Second

// InboxChange is a transaction beside which no other changes an existing event.
type InboxChange struct {
	in *Inbox
	t  tx
}

func (in *Inbox) Change(ctx context.Context, doing string, work func(InboxChange) error) error {
	in.writers.Lock()
	defer in.writers.Unlock()
	return in.s.transact(ctx, doing, false, func(t tx) error {
		if err := in.lockEventWrites(t); err != nil {
			return err
		}
		return work(InboxChange{in, t})
	})
}

// DueLanes returns up to limit unclaimed lanes that have an event due, each with all its events in order of arrival.
func (c InboxChange) DueLanes(provider string, now time.Time, limit int) ([][]*InboxEvent, error) {
	var lanes []int64
	if err := c.t.all(&lanes, `SELECT lane FROM inbox_events WHERE shop = ? AND provider = ? AND due_at > 0 AND due_at <= ?
		AND lane NOT IN (SELECT lane FROM inbox_claims WHERE expires_at >= `+c.in.s.now+`) ORDER BY due_at LIMIT ?`,
		c.in.s.shop, provider, micros(now), limit); err != nil || len(lanes) == 0 {
		return nil, err
	}
	events, err := inboxEvents(c.t, "lane IN "+numberList(lanes)+" AND state <> 'rejected' ORDER BY lane, id")
	var grouped [][]*InboxEvent
	for i, e := range events {
		if i == 0 || e.Lane != events[i-1].Lane {
			grouped = append(grouped, nil)
		}
		grouped[len(grouped)-1] = append(grouped[len(grouped)-1], e)
	}
	return grouped, err
}

// Claim gives the holder those of the lanes that nobody has, and returns how many they are.
func (c InboxChange) Claim(holder string, lanes []int64) (claimed int64, err error) {
	if len(lanes) == 0 {
		return 0, nil
	}
	rows, args := "", []any{}
	for _, lane := range lanes {
		rows += fmt.Sprintf(",(?, ?, %s + %d)", c.in.s.now, ClaimLife.Microseconds())
		args = append(args, lane, holder)
	}
	return c.t.execCount(`INSERT INTO inbox_claims (lane, holder, expires_at) VALUES `+rows[1:]+` ON CONFLICT (lane)
		DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at WHERE inbox_claims.expires_at < `+c.in.s.now, args...)
}

// Release gives the lanes back, and returns those that the holder still had.
func (c InboxChange) Release(holder string, lanes []int64) (held []int64, err error) {
	if len(lanes) > 0 {
		err = c.t.all(&held, "DELETE FROM inbox_claims WHERE holder = ? AND lane IN "+numberList(lanes)+" RETURNING lane", holder)
	}
	return held, err
}

func (c InboxChange) LoadPayloads(events []*InboxEvent) error { return loadPayloads(c.t, events) }

// Save writes how far the event has come.
func (c InboxChange) Save(e *InboxEvent) error {
	history, err := json.Marshal(e.History)
	if err != nil {
		return err
	}
	return c.t.exec(`UPDATE inbox_events SET told = told AND state = ?, state = ?, due_at = ?, last_error = ?, attempts = ?, failures = ?,
		history = ?, repeat_from = ?, hastened = ?, forced = ?, signature = ? WHERE id = ? AND event_key = ?`,
		string(e.State), string(e.State), micros(e.Due), storable(e.LastError), e.Attempts, e.Failures,
		string(history), micros(e.RepeatFrom), e.Hastened, e.Forced, string(e.Signature), e.Number, e.Key)
}

// Event returns nil if there is none.
func (c InboxChange) Event(number int64) (*InboxEvent, error) { return c.in.event(c.t, number) }

func (c InboxChange) Remove(e *InboxEvent) error {
	return c.t.exec("DELETE FROM inbox_events WHERE id = ? AND event_key = ?", e.Number, e.Key)
}

// Unblock makes the events due that were only waiting for an earlier one of their lane.
func (c InboxChange) Unblock(lanes []int64, now time.Time) error {
	if len(lanes) == 0 {
		return nil
	}
	return c.t.exec("UPDATE inbox_events SET due_at = ? WHERE due_at > ? AND failures = 0 AND lane IN "+numberList(lanes), micros(now), micros(now))
}

// NoteSuccess ends the provider's run of failures, and gives each failed event one try ahead of its time.
func (c InboxChange) NoteSuccess(provider string, now time.Time) error {
	if err := c.t.exec("UPDATE inbox_health SET failures = 0, failing_since = 0 WHERE shop = ? AND provider = ? AND failures > 0", c.in.s.shop, provider); err != nil {
		return err
	}
	return c.t.exec("UPDATE inbox_events SET due_at = ?, hastened = TRUE WHERE shop = ? AND provider = ? AND state = 'failed' AND NOT hastened",
		micros(now), c.in.s.shop, provider)
}

func (c InboxChange) NoteFailures(provider string, failures int, lastError string, now time.Time) error {
	return c.t.exec(`INSERT INTO inbox_health (shop, provider, failures, failing_since, last_error) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (shop, provider) DO UPDATE SET failures = inbox_health.failures + excluded.failures, last_error = excluded.last_error,
		failing_since = CASE inbox_health.failures WHEN 0 THEN excluded.failing_since ELSE inbox_health.failing_since END`,
		c.in.s.shop, provider, failures, micros(now), storable(lastError))
}

// Hasten makes all the provider's undelivered events due.
func (c InboxChange) Hasten(provider string, now time.Time) error {
	return c.t.exec("UPDATE inbox_events SET due_at = ? WHERE shop = ? AND provider = ? AND due_at > 0 AND due_at > ?",
		micros(now), c.in.s.shop, provider, micros(now))
}

// ExpectRepeat has the event queued again when the provider next sends it.
func (c InboxChange) ExpectRepeat(provider, eventID string) error {
	return c.t.exec("UPDATE inbox_events SET repeat_from = ? WHERE shop = ? AND provider = ? AND event_key = ?",
		micros(AnyRepeat), c.in.s.shop, provider, storable(eventID))
}

// MarkTold records that people know of the events, except those whose state has changed meanwhile.
func (c InboxChange) MarkTold(events []*InboxEvent) error {
	byState := map[InboxState][]int64{}
	for _, e := range events {
		byState[e.State] = append(byState[e.State], e.Number)
	}
	for state, numbers := range byState {
		if err := c.t.exec("UPDATE inbox_events SET told = TRUE WHERE state = ? AND id IN "+numberList(numbers), string(state)); err != nil {
			return err
		}
	}
	return nil
}

// SaveTold records what people now know of the provider.
func (c InboxChange) SaveTold(provider string, told InboxTold) error {
	return c.t.exec(`INSERT INTO inbox_health (shop, provider, told_failing, told_rejecting, told_events_at) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (shop, provider) DO UPDATE SET told_failing = excluded.told_failing, told_rejecting = excluded.told_rejecting,
		told_events_at = excluded.told_events_at`, c.in.s.shop, provider, told.Failing, told.Rejecting, micros(told.EventsAt))
}

// Prune erases the payloads that were received before one time, and forgets the events from before another,
// except an expired one that people have not heard of. It writes a little at a time, so that no acknowledgement waits long.
func (in *Inbox) Prune(ctx context.Context, payloadsBefore, eventsBefore time.Time) error {
	for _, step := range []struct {
		where, change string
		before        time.Time
	}{
		{"header <> '' AND state = 'rejected'", "DELETE FROM inbox_events", payloadsBefore},
		{"header <> ''", `UPDATE inbox_events SET header = '', body = NULL, due_at = 0, told = FALSE,
			repeat_from = CASE WHEN state IN ('delivered', 'stale') THEN repeat_from ELSE 1 END,
			state = CASE WHEN state IN ('delivered', 'stale') THEN state ELSE 'expired' END`, payloadsBefore},
		{"(told OR state <> 'expired')", "DELETE FROM inbox_events", eventsBefore},
	} {
		var old []int64
		if err := in.s.read(ctx, "find old notifications", func(t tx) error {
			return t.all(&old, "SELECT id FROM inbox_events WHERE shop = ? AND received_at < ? AND "+step.where, in.s.shop, micros(step.before))
		}); err != nil {
			return err
		}
		for some := range slices.Chunk(old, 500) {
			if err := in.Change(ctx, "erase old notifications", func(c InboxChange) error {
				if err := in.s.markFile(c.t, mayHoldErased); err != nil {
					return err
				}
				return c.t.exec(step.change+" WHERE received_at < ? AND "+step.where+" AND id IN "+numberList(some), micros(step.before))
			}); err != nil {
				return err
			}
		}
	}
	return in.s.finishErasing(ctx, payloadsBefore)
}

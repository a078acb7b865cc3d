package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"payrecon/internal/desk"
	"payrecon/internal/report"
	"payrecon/internal/store"
	"payrecon/reconcile"
)

// Ref is the event's name in commands and pages.
func Ref(e *Event) string { return "E-" + strconv.FormatInt(e.Number, 10) }

func refusal(cause desk.Cause, format string, args ...any) error {
	return &desk.Refusal{Cause: cause, Reason: fmt.Sprintf(format, args...)}
}

func parseRef(ref string) (int64, error) {
	number, err := strconv.ParseInt(strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(ref)), "E-"), 10, 64)
	if err != nil || number < 1 {
		return 0, refusal(desk.Invalid, "%q is not an event's number, such as E-12; to find one by the provider's id, use: payrecon inbox list --key ID", ref)
	}
	return number, nil
}

const maxListed = 10_000

// List returns the newest events that the filter picks, from before an event if one is named, and whether there are older ones.
func (in *Inbox) List(ctx context.Context, f store.InboxFilter, before string, limit int) (sheets []*report.EventSheet, more bool, err error) {
	if limit < 1 || limit > maxListed {
		return nil, false, refusal(desk.Invalid, "the limit must be from 1 to %d", maxListed)
	}
	if before != "" {
		f.Before, err = parseRef(before)
	}
	if err := errors.Join(err, in.check(f)); err != nil {
		return nil, false, err
	}
	events, err := in.Store.List(ctx, f, limit+1)
	if err != nil {
		return nil, false, err
	}
	sheets, err = in.sheets(ctx, events[:min(len(events), limit)]...)
	return sheets, len(events) > limit, err
}

func (in *Inbox) sheets(ctx context.Context, events ...*Event) (sheets []*report.EventSheet, err error) {
	var waiting []int64
	for _, e := range events {
		if e.State == store.Waiting {
			waiting = append(waiting, e.Lane)
		}
	}
	lanes, err := in.Store.Lanes(ctx, waiting)
	for _, e := range events {
		s := sheet(e)
		if ahead := waitsFor(e, lanes[e.Lane]); ahead != nil {
			s.WaitsFor = Ref(ahead)
		}
		sheets = append(sheets, s)
	}
	return sheets, err
}

func sheet(e *Event) *report.EventSheet {
	s := &report.EventSheet{
		Ref: Ref(e), Provider: e.Provider, EventID: e.ID, Type: e.Type, PaymentID: e.PaymentID, OrderID: e.OrderRef,
		OccurredAt: e.At, ReceivedAt: e.ReceivedAt, Signature: string(e.Signature), State: string(e.State),
		Attempts: e.Attempts, NextAttempt: e.Due, LastError: e.LastError, History: []report.EventTry{},
	}
	if e.Status != reconcile.Unknown {
		s.Says = e.Status.String()
	}
	for _, a := range e.History {
		s.History = append(s.History, report.EventTry{At: a.At, Finished: a.Finished, Status: a.Status, Outcome: outcome(a)})
	}
	return s
}

// Show returns an event, with its payload only if that is wanted.
func (in *Inbox) Show(ctx context.Context, ref string, withPayload bool) (*report.EventSheet, error) {
	e, err := in.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	sheets, err := in.sheets(ctx, e)
	if err != nil {
		return nil, err
	}
	s := sheets[0]
	s.Erased = e.Payload == nil
	if withPayload && !s.Erased {
		s.Payload = &report.EventPayload{Header: e.Payload.Header, Body: string(e.Payload.Body)}
	}
	return s, nil
}

func (in *Inbox) check(f store.InboxFilter) error {
	if f.State != "" && !slices.Contains(store.InboxStates, f.State) {
		return refusal(desk.Invalid, "%q is not a state; use one of %v", f.State, store.InboxStates)
	}
	if f.Provider != "" && in.route(f.Provider) == nil {
		return refusal(desk.Invalid, "the inbox has no provider %q; use one of %v", f.Provider, in.Providers())
	}
	return nil
}

func (in *Inbox) find(ctx context.Context, ref string) (*Event, error) {
	number, err := parseRef(ref)
	if err != nil {
		return nil, err
	}
	e, err := in.Store.Event(ctx, number)
	if e == nil && err == nil {
		err = refusal(desk.NotFound, "there is no event E-%d", number)
	}
	return e, err
}

// Retry queues an event for `payrecon serve`, or verifies a rejected request again.
// Only force sends one that is delivered or stale, or overlooks a wrong login, which cannot be checked again.
func (in *Inbox) Retry(ctx context.Context, ref string, force bool) error {
	e, err := in.find(ctx, ref)
	if err != nil {
		return err
	}
	r := in.route(e.Provider)
	switch {
	case r == nil:
		return refusal(desk.Conflict, "%s is from %s, which the inbox no longer serves", Ref(e), e.Provider)
	case e.State == store.Rejected:
		if force {
			e.Payload.Header.Del(wrongLoginHeader)
		}
		return r.acceptRejected(ctx, e)
	}
	var erased error
	err = in.Store.Change(ctx, "queue a notification", func(c store.InboxChange) error {
		// It may have been delivered meanwhile.
		switch e, err := c.Event(e.Number); {
		case e == nil || err != nil:
			return err
		case !force && (e.State == store.Delivered || e.State == store.Stale):
			return refusal(desk.Conflict, "%s is %s, and sending it could move the order backwards; force the retry if that is what you want", Ref(e), e.State)
		case e.Payload == nil:
			erased = refusal(desk.Conflict, "the payload of %s has been erased; resend it from the provider's panel, and the inbox will now deliver it", Ref(e))
			e.RepeatFrom, e.Forced = store.AnyRepeat, force
			return c.Save(e)
		default:
			e.State = store.Waiting
			e.Due = in.Now()
			e.RepeatFrom = time.Time{}
			e.Failures = 0
			e.Hastened = false
			e.Forced = force
			return c.Save(e)
		}
	})
	return cmp.Or(err, erased)
}

// acceptRejected turns a rejected request into events, if its signature was right when it came.
func (r *Route) acceptRejected(ctx context.Context, e *Event) error {
	if why := r.verify(ctx, *e.Payload, e.ReceivedAt); why != nil {
		before := e.Signature
		r.reject(e, why)
		if e.Signature != before {
			if err := r.in.Store.Change(ctx, "record a verification", func(c store.InboxChange) error { return c.Save(e) }); err != nil {
				return err
			}
		}
		return refusal(desk.Conflict, "%s stays rejected: %s", Ref(e), e.LastError)
	}
	events := r.events(*e.Payload, r.in.Now())
	for _, admitted := range events {
		admitted.RejectedAt = e.ReceivedAt
	}
	if err := r.in.Store.Add(ctx, events); err != nil {
		return err
	}
	if err := r.queueResends(ctx, events); err != nil {
		return err
	}
	return r.in.Store.Change(ctx, "admit a notification", func(c store.InboxChange) error { return c.Remove(e) })
}

// Retried counts what came of RetryAll.
type Retried struct {
	Queued int `json:"queued"`
	Left   int `json:"left"` // as they were
}

// RetryAll retries, oldest first, every event in a state that calls for it.
func (in *Inbox) RetryAll(ctx context.Context, f store.InboxFilter) (done Retried, err error) {
	if !f.State.Retriable() {
		return done, refusal(desk.Invalid, "name events, or one of the states waiting, failed, refused and rejected")
	}
	if err := in.check(f); err != nil {
		return done, err
	}
	events, err := in.Store.List(ctx, f, math.MaxInt32)
	for _, e := range slices.Backward(events) {
		err := in.Retry(ctx, Ref(e), false)
		if _, refused := errors.AsType[*desk.Refusal](err); refused {
			done.Left++
		} else if err != nil {
			return done, err
		} else {
			done.Queued++
		}
	}
	return done, err
}

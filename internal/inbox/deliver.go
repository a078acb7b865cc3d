package inbox

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"payrecon/internal/store"
	"payrecon/sources"
	"payrecon/sources/repair"
)

// retryAfter are the waits after each temporary failure. The last also paces the events that are failed.
var retryAfter = []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour}

const (
	// The clock and the store are looked at this often, for retries and for what other processes left.
	pollEvery = 500 * time.Millisecond
	// A post ends well before its claim, so that no two workers ever have one event.
	postWithin = store.ClaimLife - 10*time.Second
	// Kubernetes allows 30 s to stop.
	finishWithin = 20 * time.Second
	roundWithin  = 5 * time.Second
	// A repeat that comes sooner after a failure is only a duplicate.
	repeatAfter = 2 * time.Minute
	keptHistory = 20
)

// posting is an event on its way.
type posting struct {
	event    *Event
	deadline time.Time
	answer   repair.Answer
}

// dispatch delivers the provider's events. One transaction records all the answers that have come and claims the next events.
func (r *Route) dispatch(ctx context.Context) {
	posts, cancelPosts := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelPosts()
	context.AfterFunc(ctx, func() { time.AfterFunc(finishWithin, cancelPosts) })
	var (
		holder   = rand.Text()
		answers  = make(chan *posting, r.in.Workers)
		answered []*posting
		busy     int // claimed, and not yet settled
		failing  bool
	)
	for {
		r.in.intake.pauseDuringBurst()
		for len(answers) > 0 {
			answered = append(answered, <-answers)
		}
		free := r.in.Workers - busy + len(answered)
		if ctx.Err() != nil {
			free = 0
		}
		claimed, more, err := r.round(context.WithoutCancel(ctx), holder, answered, free)
		if err != nil && !failing {
			r.in.Log.Error("the inbox cannot deliver, and keeps trying", "provider", r.name, "error", err)
		}
		// Answers that could not be stored are kept for the next round, so that no event goes out twice.
		failing = err != nil
		if !failing {
			busy -= len(answered)
			answered = nil
		}
		for _, p := range claimed {
			busy++
			go func() {
				p.answer = r.post(posts, p)
				answers <- p
			}()
		}
		if ctx.Err() != nil && (busy == 0 || failing && posts.Err() != nil) {
			return
		}
		if more {
			continue
		}
		wake, stop := r.wake, ctx.Done()
		if ctx.Err() != nil || failing || busy == r.in.Workers {
			wake, stop = nil, nil
		}
		select {
		case p := <-answers:
			answered = append(answered, p)
		case <-wake:
		case <-stop:
		case <-time.After(pollEvery):
		}
	}
}

// round reports more if further events may be due, although workers are left free.
func (r *Route) round(ctx context.Context, holder string, answered []*posting, free int) (claimed []*posting, more bool, err error) {
	if len(answered) == 0 && free == 0 {
		return nil, false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, roundWithin)
	defer cancel()
	err = r.in.Store.Change(ctx, "deliver notifications", func(c store.InboxChange) error {
		if err := r.settle(c, holder, answered); err != nil || free == 0 {
			return err
		}
		claimed, more, err = r.claim(c, holder, free)
		return err
	})
	if err != nil {
		return nil, false, err
	}
	return claimed, more, nil
}

func (r *Route) claim(c store.InboxChange, holder string, free int) (claimed []*posting, more bool, err error) {
	now, deadline := r.in.Now(), time.Now().Add(postWithin)
	due, err := c.DueLanes(r.name, now, free)
	if err != nil {
		return nil, false, err
	}
	var picked, changed []*Event
	for _, lane := range due {
		next, others := nextToDeliver(lane, now)
		changed = append(changed, others...)
		if next != nil {
			picked = append(picked, next)
		}
	}
	if err := c.LoadPayloads(picked); err != nil {
		return nil, false, err
	}
	var lanes []int64
	for _, e := range picked {
		if e.Payload == nil {
			e.State, e.Due = store.Expired, time.Time{}
			continue
		}
		e.Attempts++
		e.History = append(e.History[max(len(e.History)-keptHistory+1, 0):], store.InboxAttempt{At: now})
		claimed = append(claimed, &posting{event: e, deadline: deadline})
		lanes = append(lanes, e.Lane)
	}
	for _, e := range slices.Concat(changed, picked) {
		if err := c.Save(e); err != nil {
			return nil, false, err
		}
	}
	if got, err := c.Claim(holder, lanes); err != nil || got != int64(len(lanes)) {
		return nil, false, errors.Join(errors.New("the events could not be claimed"), err)
	}
	return claimed, len(changed)+len(picked) > 0 && len(claimed) < free, nil
}

func (r *Route) post(ctx context.Context, p *posting) repair.Answer {
	ctx, cancel := context.WithDeadline(ctx, p.deadline)
	defer cancel()
	n, err := r.scheme.Sign(*p.event.Payload, r.webhook.Secret, r.in.Now())
	if err != nil {
		// Its original signature is then the best there is.
		n = *p.event.Payload
	}
	header := http.Header{forwardedHeader: {Ref(p.event)}}
	maps.Copy(header, n.Header)
	return r.endpoint.Post(ctx, sources.Notification{Header: header, Body: n.Body})
}

// settle records the answers, except where the claim ran out and another worker has taken over.
func (r *Route) settle(c store.InboxChange, holder string, answered []*posting) error {
	var lanes, unblocked []int64
	for _, p := range answered {
		lanes = append(lanes, p.event.Lane)
	}
	held, err := c.Release(holder, lanes)
	if err != nil {
		return err
	}
	now, worked, failures, lastError := r.in.Now(), false, 0, ""
	for _, p := range answered {
		if !slices.Contains(held, p.event.Lane) {
			continue
		}
		e := r.after(*p.event, p.answer, now)
		if err := c.Save(e); err != nil {
			return err
		}
		if e.State != store.Waiting {
			unblocked = append(unblocked, e.Lane)
		}
		// The hourly tries of an event that keeps failing do not mean that the shop is down.
		if p.answer.Delivered {
			worked, failures = true, 0
		} else if p.event.State != store.Failed {
			failures, lastError = failures+1, e.LastError
		}
	}
	err = c.Unblock(unblocked, now)
	if err == nil && worked {
		err = c.NoteSuccess(r.name, now)
	}
	if err == nil && failures > 0 {
		err = c.NoteFailures(r.name, failures, lastError, now)
	}
	return err
}

// after is the event once the shop has answered. It works on a copy, since storing it may have to be repeated.
func (r *Route) after(e Event, answer repair.Answer, now time.Time) *Event {
	e.LastError = ""
	e.Due = time.Time{}
	e.RepeatFrom = now.Add(repeatAfter)
	if !answer.Delivered {
		e.LastError = answer.Diagnosis.Error()
		e.Failures++
	}
	e.History[len(e.History)-1] = store.InboxAttempt{
		At: now, Finished: true, TimedOut: !answer.Delivered && answer.Diagnosis.Fault == repair.Slow, Status: answer.Status, Error: e.LastError,
	}
	switch {
	case answer.Delivered:
		e.State = store.Delivered
		e.Forced = false
		e.RepeatFrom = time.Time{}
		if r.RedeliverAfter > 0 {
			e.RepeatFrom = now.Add(r.RedeliverAfter)
		}
	case !answer.Temporary():
		e.State = store.Refused
	case e.Failures <= len(retryAfter):
		e.State = store.Waiting
		e.Due = now.Add(retryAfter[e.Failures-1])
		e.RepeatFrom = time.Time{}
	default:
		e.State = store.Failed
		e.Due = now.Add(retryAfter[len(retryAfter)-1])
	}
	return &e
}

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// Behaviour is what the shop's handlers do with a genuine webhook.
type Behaviour int

const (
	Works       Behaviour = iota // marks the order paid, then answers 200
	Ignores                      // answers 200 and changes nothing
	Fails                        // answers 500 and changes nothing
	AppliesLate                  // answers 200 and leaves the change to CatchUp
)

// completion is what any provider's webhook comes down to. Without an order number it is no news.
type completion struct{ orderNumber, paymentID string }

// SetBehaviour switches all the shop's handlers.
func (s *Shop) SetBehaviour(behaviour Behaviour) { s.switchTo(behaviour, 0) }

// ApplyAfter is AppliesLate with a CatchUp that follows each webhook by the delay, in real time.
func (s *Shop) ApplyAfter(delay time.Duration) { s.switchTo(AppliesLate, delay) }

func (s *Shop) switchTo(behaviour Behaviour, delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.behaviour, s.delay = behaviour, delay
}

// CatchUp applies the webhooks that were put off. One that fails waits for the next call.
func (s *Shop) CatchUp(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; len(s.backlog) > 0; s.backlog = s.backlog[1:] {
		if err := s.MarkPaid(ctx, s.backlog[0].orderNumber, s.backlog[0].paymentID); err != nil {
			return err
		}
	}
	return nil
}

// MarkPaid is what a working handler does. An unknown, paid or shipped order is left alone.
// Like many real handlers it revives a cancelled or refunded one, so that a harmful fix shows.
func (s *Shop) MarkPaid(ctx context.Context, number, paymentID string) error {
	const markPaid = `UPDATE orders SET state = $1, stripe_id = COALESCE(NULLIF($2, ''), stripe_id), updated_at = $3
		WHERE number = $4 AND state NOT IN ($1, $5)`
	if err := s.exec(ctx, markPaid, Paid, paymentID, s.timestamp(s.now()), number, Shipped); err != nil {
		return fmt.Errorf("mark order %q paid: %w", number, err)
	}
	return nil
}

// handler is all of a webhook handler but the provider's own part: read, which verifies and decodes a request.
func (s *Shop) handler(read func(header http.Header, body []byte) (completion, error)) http.Handler {
	const maxBody = 1 << 20
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var news completion
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		if err == nil {
			news, err = read(r.Header, body)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else if err := s.receive(r.Context(), news); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
}

func (s *Shop) receive(ctx context.Context, news completion) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.behaviour == Fails:
		return errors.New("the handler is broken")
	case s.behaviour == Ignores || news.orderNumber == "":
		return nil
	case s.behaviour == Works:
		return s.MarkPaid(ctx, news.orderNumber, news.paymentID)
	}
	s.backlog = append(s.backlog, news)
	if s.delay > 0 {
		time.AfterFunc(s.delay, func() { _ = s.CatchUp(context.WithoutCancel(ctx)) })
	}
	return nil
}

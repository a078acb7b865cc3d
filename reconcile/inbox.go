package reconcile

import (
	"context"
	"time"
)

// Inbox is a record of one provider's notifications. It adds to what a run can see and say, and no verdict rests on it.
type Inbox interface {
	// Announced returns the payments that verified notifications of the window called paid.
	Announced(ctx context.Context, w Window) ([]Announcement, error)
	// Trails returns one trail for each trace.
	Trails(ctx context.Context, traces []Trace) ([]Trail, error)
	// ExpectRepeat has the event delivered when it comes again, and not taken for a duplicate.
	ExpectRepeat(ctx context.Context, eventID string) error
}

// Announcement has at least one of its keys.
type Announcement struct{ PaymentID, OrderRef string }

// Trace asks about the notifications of one group.
type Trace struct {
	Keys   []string // of its orders and payments
	PaidAt time.Time
}

type Trail struct {
	// Why is a sentence on what became of the notification of the completion.
	Why string
	// Step, if set, is how a person sends it again, in place of a resend from the provider's panel.
	Step    string
	Moments []Moment
}

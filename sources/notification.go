package sources

import (
	"context"
	"errors"
	"net/http"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
)

// Notification is a webhook request as a provider posts it to the shop.
type Notification struct {
	Header http.Header // Content-Type, and the signature where it is a header
	Body   []byte
}

// Notifying is a provider that sends webhooks.
type Notifying interface {
	Scheme() Scheme
}

// Scheme is how a provider writes, signs and delivers its webhooks. Its methods are called concurrently.
type Scheme interface {
	// Sign returns the notification as the provider would sign it at that time, in place of any signature
	// that it has. The key is the one under `webhook.secret`.
	Sign(n Notification, key secret.Value, at time.Time) (Notification, error)
	// Verify compares in constant time, and checks the age where the signature has one. A signature that
	// is certainly wrong is ErrBadSignature; any other error means that it could not be checked.
	Verify(ctx context.Context, n Notification, key secret.Value, now time.Time) error
	// Read says what a notification is about.
	Read(n Notification) (Event, error)
	// Delivered reports whether the provider takes this answer for success.
	Delivered(status int) bool
	// Sample is an unsigned completion of a made-up payment for the order.
	Sample(orderRef string, at time.Time) Notification
}

// Replayer is a provider whose completion notification payrecon can write itself.
type Replayer interface {
	Notifying
	// Completion is the unsigned notification that the provider sent, or would have, for the fix's payment.
	Completion(ctx context.Context, fix reconcile.Fix) (Notification, error)
	// ResendSteps tell a person how to have the provider itself send it again.
	ResendSteps() string
}

// RenewalReplayer is a Replayer that also has the notification of a paid period.
type RenewalReplayer interface {
	Renewal(ctx context.Context, fix reconcile.RenewalFix) (Notification, error)
}

var (
	ErrBadSignature = errors.New("the signature is wrong")
	ErrCannotSign   = errors.New("only the provider can sign its notifications")
)

// Event is what a notification says. What it does not say is left zero.
type Event struct {
	ID        string // the same for every repeat of the event; derived from the content where the provider gives none
	Type      string
	PaymentID string // as the provider's Lookup takes it
	OrderRef  string
	Status    reconcile.Status // of the payment after the event; PartiallyRefunded after a refund that may be either
	At        time.Time
}

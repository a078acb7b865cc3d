package reconcile

import (
	"context"
)

// Notifier tells people about a run. Its messages wait in the store until they are sent.
type Notifier interface {
	// Check returns a *SetupError if the credential is certainly wrong, and otherwise nil. It posts nothing.
	Check(ctx context.Context) error
	// Compose renders the messages for a report, one for each channel. They are stored, so they
	// hold no secret, and a later release must be able to send them.
	Compose(report *Report) ([][]byte, error)
	// Send posts a message. After each step but the last it saves what is left, so that another try repeats no step.
	Send(ctx context.Context, message []byte, save func(rest []byte) error) error
}

// Message is one that waits in the outbox.
type Message struct {
	ID   int64
	Body []byte
}

package reconcile

import (
	"cmp"
	"context"
	"fmt"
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

// deliver sends the outbox, oldest first. One message that is refused does not hold up the others.
// A store that cannot record a post does, since each further post would be made again by the next run.
func (e *Engine) deliver(ctx context.Context) error {
	if e.Notifier == nil {
		return nil
	}
	messages, err := e.Store.Outbox(ctx)
	if err != nil {
		return err
	}
	var firstErr error
	failures := 0
	for i, m := range messages {
		var unsaved error
		save := func(rest []byte) error {
			unsaved = e.Store.SaveMessage(ctx, Message{m.ID, rest})
			return unsaved
		}
		err := e.Notifier.Send(ctx, m.Body, save)
		if err == nil {
			err = save(nil)
		}
		if err != nil {
			firstErr = cmp.Or(firstErr, err)
			failures = failures + 1
		}
		if unsaved != nil {
			failures += len(messages) - i - 1
			break
		}
	}
	if firstErr != nil {
		return fmt.Errorf("%d of %d messages stay in the outbox for the next run: %w", failures, len(messages), firstErr)
	}
	return nil
}

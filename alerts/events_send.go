package alerts

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"payrecon/internal/secret"
	"payrecon/sources/repair"
)

// EventSettings is the `events:` section.
type EventSettings struct {
	URL    secret.Value `yaml:"url"`
	Secret secret.Value `yaml:"secret"`
}

// EventHook tells another system about cases, signed by the Standard Webhooks scheme.
type EventHook struct {
	endpoint *repair.SignedEndpoint
	shop     string
	now      func() time.Time
}

// NewEventHook checks the settings, without any I/O. A bad one is a *sources.SettingError with its whole path.
func NewEventHook(settings EventSettings, shop string, now func() time.Time) (*EventHook, error) {
	endpoint, err := repair.NewSignedEndpoint("events", settings.URL, settings.Secret, now)
	if err != nil {
		return nil, err
	}
	return &EventHook{endpoint, shop, now}, nil
}

// EventOutbox holds the events until the receiver has taken them.
type EventOutbox interface {
	Waiting(ctx context.Context) (ids []int64, err error)
	Lease(ctx context.Context) (held context.Context, release func(), err error)
	Body(ctx context.Context, id int64) ([]byte, error)
	Remove(ctx context.Context, id int64) error
	Postpone(ctx context.Context, id int64) error
}

// These statuses may be about one event only. Any other failure is taken to be the receiver's.
var eventRefusalStatuses = []int{http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}

// After this many refusals, a delivery ends: the receiver probably refuses everything, as it does with another secret.
const maxRefusals = 10

// Deliver sends the waiting events one at a time, oldest first, and stops when the receiver fails.
// An event that is refused goes to the back, so that it holds up no other.
func (h *EventHook) Deliver(ctx context.Context, outbox EventOutbox) error {
	if ids, err := outbox.Waiting(ctx); err != nil || len(ids) == 0 {
		return err
	}
	ctx, release, err := outbox.Lease(ctx)
	if err != nil {
		return err
	}
	defer release()
	// Another process may have sent some while this one waited for the lease.
	ids, err := outbox.Waiting(ctx)
	if err != nil {
		return err
	}
	var refusals []error
	for _, id := range ids {
		refusal, err := h.deliverOne(ctx, outbox, id)
		if err != nil {
			return err
		}
		if refusal != nil {
			refusals = append(refusals, refusal)
		}
		if len(refusals) == maxRefusals {
			break
		}
	}
	if len(refusals) > 0 {
		return refusals[0]
	}
	return nil
}

func (h *EventHook) deliverOne(ctx context.Context, outbox EventOutbox, id int64) (refusal, err error) {
	body, err := outbox.Body(ctx, id)
	if err != nil {
		return nil, err
	}
	var stored struct{ ID string }
	if err := json.Unmarshal(body, &stored); err != nil {
		return fmt.Errorf("a stored event is damaged: %w", err), outbox.Postpone(ctx, id)
	}
	answer, err := h.endpoint.Post(ctx, stored.ID, body)
	if err != nil {
		return nil, err
	}
	if answer.Delivered {
		// What the receiver has taken is recorded even if the process is stopping.
		return nil, outbox.Remove(context.WithoutCancel(ctx), id)
	}
	failure := fmt.Errorf("event %s: %w", stored.ID, answer.Diagnosis)
	if slices.Contains(eventRefusalStatuses, answer.Status) {
		return failure, outbox.Postpone(ctx, id)
	}
	return nil, failure
}

// Package reconcile is the vocabulary of payrecon: money, orders, payments, payouts, findings and cases, and the
// interfaces that sources, the store and alerts implement. The packages below it do the work; see engine first.
package reconcile

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"payrecon/reconcile/internal/times"
)

// Window is a span of time that includes From and excludes To.
type Window struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

func (w Window) Contains(t time.Time) bool { return !t.Before(w.From) && t.Before(w.To) }
func (w Window) Empty() bool               { return !w.From.Before(w.To) }

// Without returns what is left of some spans once a window is taken out.
func Without(spans []Window, w Window) (rest []Window) {
	if w.Empty() {
		return spans
	}
	for _, span := range spans {
		before := Window{From: span.From, To: times.Earlier(span.To, w.From)}
		after := Window{From: times.Later(span.From, w.To), To: span.To}
		for _, part := range [...]Window{before, after} {
			if !part.Empty() {
				rest = append(rest, part)
			}
		}
	}
	return rest
}

// Shop reads orders. A read returns everything asked for, or an error.
type Shop interface {
	// List returns the orders created or updated in the window. One that ends in the year 9999 has no end.
	List(ctx context.Context, w Window) (*Orders, error)
	// Lookup returns the orders of any age that have one of the keys, each row once.
	Lookup(ctx context.Context, keys Keys) (*Orders, error)
}

// Counter is a Shop that can count rows much faster than it returns them.
type Counter interface {
	// Count is the number of rows created in the window. Those of two adjoining windows add up to that of both.
	Count(ctx context.Context, created Window) (int, error)
}

// Keys name orders and payments. The two lists are separate namespaces.
type Keys struct {
	OrderRefs  []string `json:"order_refs,omitempty"` // order ids and references
	PaymentIDs []string `json:"payment_ids,omitempty"`
}

func (k Keys) Empty() bool { return len(k.OrderRefs)+len(k.PaymentIDs) == 0 }

// Provider reads one account's payments, each with its whole life. A read returns everything asked
// for, or an error. One engine never calls a provider twice at once, but it does keep it across runs.
type Provider interface {
	Abilities() Abilities
	// List returns the payments created or changed in the window. It is called only if Abilities.Lists.
	List(ctx context.Context, request ListRequest) (Listing, error)
	// Lookup returns the current state of every payment, of any age, that has one of the queries' keys.
	// Keys that cannot be this provider's are skipped, and more payments than were asked for do no harm.
	Lookup(ctx context.Context, queries []Query) (Answer, error)
}

// Clocked is a Provider whose answers state the time.
type Clocked interface {
	// ClockLead is how far this machine's clock was ahead of the provider's, at the least, in the latest answers; or, if
	// negative, how far behind at the least. It is zero where the two may agree, and before any answer. It makes no request.
	ClockLead() time.Duration
}

// ErrListsNothing is the failure of a provider whose lists answer, and are empty where they cannot be.
var ErrListsNothing = errors.New("its list of payments is empty, although earlier runs read some from it")

// Sampler is a Provider that can name a payment of any age, by which an account without recent ones is told from another.
// Its listing's cursor names only its newest payment, and no place to continue from.
type Sampler interface {
	// AnyPayment returns an id that Lookup finds, or blank if the account never had a payment.
	AnyPayment(ctx context.Context) (id string, err error)
}

// Abilities declare what a provider can see.
type Abilities struct {
	// Lists is false for a provider that can only be asked about orders that the shop knows.
	Lists bool
	// FromFiles marks a provider that cannot be re-read, so that its fixes wait for a person.
	FromFiles bool
	// RoughTimes marks one that is not FromFiles, and yet has some payments from files, with a date or an unsure time zone.
	RoughTimes bool
	// Reading digests the settings by which files are read, if other settings could give their payments other ids.
	Reading uint32
	// RefundsWithin is how long after the shop has recorded a refund the provider may take to show it.
	RefundsWithin time.Duration
	// MovesRefunds is set if a refund may later turn out to be another payment's, as a debit at a bank may.
	MovesRefunds bool
	// WatchUnpaid has unpaid orders asked about again until the horizon, for a provider that would not list a late payment.
	WatchUnpaid bool
	// WatchPaid does the same with paid orders, for a provider that shows a refund only when it is asked about the payment.
	WatchPaid bool
	// BlindSpots are sentences for the report, such as "cannot list payments: payments without an order are not detected".
	BlindSpots []string
}

type ListRequest struct {
	Window Window
	// Resume is set when the window continues from the checkpoint. A provider of files then returns
	// every file that is new since Cursor, whole, and otherwise only the rows of the window.
	Resume bool
	// Cursor is what the provider's last complete listing returned, if Resume is set.
	Cursor []byte
	// DateCaptures is set for a close, which is worth the requests that it may take to learn when each payment was captured.
	DateCaptures bool
	// BetweenDaily is set for a continuing run other than the daily one, which will list this time again.
	// A provider may then leave out a costly search for rare changes.
	BetweenDaily bool
}

// DecodeCursor reads a cursor of JSON. One that is blank, or was left by a provider of another type, gives the zero value.
// All files are then new, which costs only time.
func DecodeCursor[Cursor any](data []byte) Cursor {
	var decoded, zero Cursor
	if json.Unmarshal(data, &decoded) != nil {
		return zero
	}
	return decoded
}

type Listing struct {
	Payments []*Payments
	// Covered is the span whose payments are all in this listing. To is the time that the provider's data
	// reach, and becomes the checkpoint. From may lie before the window when whole files were read.
	Covered Window
	// Gaps is set when days within Covered are missing. Notes name them.
	Gaps   bool
	Cursor []byte
	// FilesGone is set when a file that the last listing read has since been removed or changed.
	FilesGone bool
	// Notes are sentences for the report on what this listing could not see.
	Notes []string
	// Lacking names data that should be there by now and are not, such as files that have stopped arriving.
	// What was read is still judged, but each sentence makes the run incomplete.
	Lacking []string
	Caveats Caveats
	// Links name the orders of each payment that is for several.
	Links []Link
	// Lookup, if set, stands in for the provider's own for the rest of this run. It may leave out what the
	// listing returned, which the provider's own cannot do, as it does not know where one run ends.
	Lookup func(ctx context.Context, queries []Query) (Answer, error)
}

// Query asks for the payments of one group.
type Query struct {
	Keys
	// Created and Changed span the life of the group's orders. They are zero when no order is known.
	Created, Changed time.Time
	// Listed is set when this run's listing of the provider already covers the time since Created.
	Listed bool
	// StoredIDFound is set when a payment id that an order stores is left out, because this provider has already answered for it.
	StoredIDFound bool
	// PaidBy is set when the shop had the order as paid by that time, and an earlier run may have matched a payment that is not at hand.
	// A provider whose search does not find one should then look in another way.
	PaidBy time.Time
}

type Answer struct {
	Payments []*Payments
	Doubts   []Doubt
	Links    []Link // as in a Listing
	Caveats  Caveats
	// DataEnd is set by a provider that finds a payment made since then only by its id.
	DataEnd time.Time
}

// Doubt says that a payment of a query may exist although it was not returned.
type Doubt struct {
	Query int // an index into the queries
	// Lagging is set when time alone ends the doubt, because the order is newer than the provider's data.
	Lagging bool
	// Current is set when the payments that are known are up to date, and only an unknown one may be lacking.
	Current bool
	// AtEdge is set when the order lies so close to the first or last row of files that a payment found there is all there is.
	AtEdge bool
	// Foreign is set when the provider refuses to show a stored id, which may then be another account's.
	Foreign bool
	// NoID is set when the order stores no id to ask by, and EarlyIDs when the shop is known to store one as a payment begins.
	NoID, EarlyIDs bool
	// Currency is set when only a payment in this currency can be lacking.
	Currency Currency
	Reason   string
}

// Fixer makes the shop hear about a completed payment. It never moves money. It is called concurrently.
type Fixer interface {
	// Prepare finds or builds what would be sent, and sends nothing.
	Prepare(ctx context.Context, fix Fix) (Delivery, error)
}

// Confirmer is a Provider that knows some payments only from data that lag, which no fix may rest on.
type Confirmer interface {
	// Confirm returns a *RefusedError for a payment whose present state cannot be read. It is called concurrently.
	Confirm(ctx context.Context, payment *Payment) error
}

// OrderlessFixer is a Fixer that may be able to tell the shop of a payment that has no order.
// Some shops create the order when they hear of it.
type OrderlessFixer interface {
	FixesWithoutOrder() bool
}

// Addressed is a Fixer whose fixes do not go to the shop's webhook handler.
type Addressed interface {
	// Receiver is what a person must look at when fixes have no effect, such as "fix.statement".
	Receiver() string
}

type Fix struct {
	Case    string
	Orders  []Order // the unpaid ones; none for an OrderlessFixer's payment without an order
	Payment Payment // the one that completed the amount
	// LastEvent is the Delivery.Event of the case's last attempt, and LastSent whether that was sent without an error.
	LastEvent string
	LastSent  bool
}

type Delivery struct {
	// What is for the case's history: "resent checkout.session.completed evt_1 to we_1".
	What string
	// Resends is the id of the event that the provider is asked to send again, if it is.
	Resends string
	// Event is the id of the event that is sent, where the payment may have several.
	Event string
	// Queued is set when the shop is known to apply this event only minutes after it has answered.
	Queued bool
	// Send makes exactly one try.
	Send func(ctx context.Context, idempotencyKey string) error
	// FollowUp, if set, is what a person must still do once the order reads paid. The case stays open for it.
	FollowUp string
}

// RefusedError from Prepare or Send means that another try cannot help, so the case goes to review.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }

// SetupError is a fault in the configuration that only shows on use, such as a wrong key or a missing column.
// Its text names the setting and the remedy.
type SetupError struct{ Reason string }

func (e *SetupError) Error() string { return e.Reason }

// Account is a configured provider.
type Account struct {
	Name string
	Type string // as the configuration calls it
	// Credential digests the settings that say whose account it is. It is zero for a provider that has none.
	Credential uint32
	// Selection digests the settings that say which of its payments count, and which order each names.
	Selection uint32
	// TestMode is set when the credential leads to no real money.
	TestMode bool
	Provider Provider
	Fixer    Fixer // nil sends missed completions to review
	Inbox    Inbox // nil if its notifications go straight to the shop
	// FixNamesOrders is set when the fix says which orders to complete, as the provider's own notification does not.
	FixNamesOrders bool
	// DueWithin is how long after an order its money may arrive, as a transfer or cash on delivery does.
	DueWithin time.Duration
	// Memory keeps its payouts, apart from the provider's own.
	Memory Memory
}

// MayBe reports whether a row that names this provider, or none, could mean the account.
func (a *Account) MayBe(provider string) bool { return provider == "" || provider == a.Name }

// FixesWithoutOrder reports whether the account's fix can be sent for a payment that has no order.
func (a *Account) FixesWithoutOrder() bool {
	fixer, ok := a.Fixer.(OrderlessFixer)
	return ok && fixer.FixesWithoutOrder()
}

// Memory keeps, for one provider, what it cannot be asked again. It is safe for concurrent use.
type Memory interface {
	// Remember adds facts, replacing those with the same key and name.
	Remember(ctx context.Context, facts []Fact) error
	// Recall returns all facts that have one of the keys.
	Recall(ctx context.Context, keys []string) ([]Fact, error)
}

type Fact struct {
	Key, Name string
	Value     []byte
}

package reconcile

import (
	"context"
	"time"
)

// Store keeps one shop's state between runs. Each write is atomic, and fails unless the lease is still held.
type Store interface {
	// Lease waits until no other run is working. The context it returns ends if the lease is lost.
	Lease(ctx context.Context) (held context.Context, release func(), err error)
	// NextRun is one more than the number of the last finished run. A run that crashed leaves its
	// number to the next one, which therefore reports the cases that it opened and closed.
	NextRun(ctx context.Context) (int64, error)
	Progress(ctx context.Context) (Progress, error)
	// Fingerprints returns what runs have added since the last sweep, oldest first.
	Fingerprints(ctx context.Context) ([][]byte, error)
	// SaveProgress stores a step of a backfill, without finishing the run.
	SaveProgress(ctx context.Context, progress Progress) error
	Finish(ctx context.Context, conclusion Conclusion) error

	// CurrentCases returns the cases that are not closed, and those closed by the given run.
	CurrentCases(ctx context.Context, run int64) ([]*Case, error)
	// ClosedCases returns the cases that were closed by the runs from one up to another.
	ClosedCases(ctx context.Context, fromRun, beforeRun int64) ([]*Case, error)
	// CasesAt returns the cases with one of the anchors: all, or only the closed ones.
	CasesAt(ctx context.Context, anchors []int64, onlyClosed bool) ([]*Case, error)
	// CaseFlow rolls the open cases forward, from before a run to the present.
	CaseFlow(ctx context.Context, firstRun int64) (*CaseFlow, error)
	History(ctx context.Context, caseNumber int64) ([]Event, error)
	// SaveCases writes the cases with their Unsaved events. It numbers the new ones, whose history starts with their opening.
	// It leaves alone what a person did meanwhile, except that a changed Stake ends an acceptance.
	SaveCases(ctx context.Context, cases []*Case) error
	// SaveAttempt is SaveCases for a fix about to be sent. It returns false, and writes nothing,
	// if a person has accepted or snoozed the case meanwhile.
	SaveAttempt(ctx context.Context, c *Case) (bool, error)

	// Outbox returns the unsent messages, oldest first.
	Outbox(ctx context.Context) ([]Message, error)
	// SaveMessage replaces a message's body. An empty body removes it.
	SaveMessage(ctx context.Context, m Message) error
}

// Progress is where the last run left off. It is stored as JSON.
type Progress struct {
	Orders    time.Time             `json:"orders,omitzero"`
	Providers map[string]Checkpoint `json:"providers,omitempty"`
	Types     map[string]string     `json:"types,omitempty"` // of the providers, by name; see loadProgress
	// Newcomers are the new names that no full report has told of yet, each with the start of its first listing.
	Newcomers map[string]time.Time `json:"newcomers,omitempty"`
	SweptAt   time.Time            `json:"swept_at,omitzero"`
	Watches   []Watch              `json:"watches,omitempty"`
	Backfill  Backfill             `json:"backfill,omitzero"`
	Identity  Identity             `json:"identity,omitzero"`
	Health    map[string]Health    `json:"health,omitempty"`
	Reading   uint32               `json:"reading,omitzero"` // the sum of the providers'
	Routine   `json:"routine,omitzero"`

	Subscriptions TopicProgress `json:"subscriptions,omitzero"`
	Payouts       TopicProgress `json:"payouts,omitzero"`
}

type Checkpoint struct {
	Reached time.Time `json:"reached"`
	Cursor  []byte    `json:"cursor,omitempty"`
	// Since is the time from which a provider's payouts have been read.
	Since time.Time `json:"since,omitzero"`
	// Heard is how far its Inbox has been read.
	Heard time.Time `json:"heard,omitzero"`
}

// Watch is a group that a later run must look at again: in flight, unchecked, or unpaid at a provider that cannot list.
type Watch struct {
	Orders   []string `json:"orders,omitempty"`
	Payments []Keyed  `json:"payments,omitempty"`
	// Since is when the records began to disagree as Kind says, or to agree if it is blank.
	Kind  Kind      `json:"kind,omitempty"`
	Since time.Time `json:"since"`
	Due   time.Time `json:"due,omitzero"`
}

// Conclusion is all that a run stores at its end, at once: a checkpoint never moves without the report.
type Conclusion struct {
	Run      int64
	Report   *Report
	Progress Progress
	// Fingerprints are added to the earlier ones, or replace them if Swept. Each list is taken only as it is stored, to spare memory.
	Fingerprints []func() []byte
	Swept        bool
	Messages     [][]byte
}

type Message struct {
	ID   int64
	Body []byte
}

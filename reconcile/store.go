package reconcile

import (
	"context"
	"iter"
)

// Store keeps one shop's state between runs. Each write is atomic, and fails unless the lease is still held.
type Store interface {
	// Lease waits until no other run is working. The context it returns ends if the lease is lost.
	Lease(ctx context.Context) (held context.Context, release func(), err error)
	// NextRun is one more than the number of the last finished run. A run that crashed leaves its
	// number to the next one, which therefore reports the cases that it opened and closed.
	NextRun(ctx context.Context) (int64, error)
	Progress(ctx context.Context) (Progress, error)
	// OrderLists returns the lists of the last sweep and those that runs have added since, oldest first.
	OrderLists(ctx context.Context) ([]OrderList, error)
	// Memory is the part of the store that a provider, or a checker whose name starts with a slash, has to itself.
	Memory(name string) Memory
	// CopyMemory gives a provider's new name all that was remembered under its former one.
	CopyMemory(ctx context.Context, former, name string) error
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

// Conclusion is all that a run stores at its end, at once: a checkpoint never moves without the report.
type Conclusion struct {
	Run      int64
	Report   *Report
	Progress Progress
	Orders   OrderLists
	Messages [][]byte
}

// OrderList is what a run keeps of some orders, in order to notice later that one has changed or gone. Package match reads and writes it.
type OrderList struct{ Fingerprints, Known []byte }

// OrderLists are added to the stored ones, or replace them.
type OrderLists struct {
	// All makes each list only as it is stored, to spare memory. It is nil if there are none.
	All iter.Seq[OrderList]
	// Orders counts those in all the lists.
	Orders  int
	Replace bool
}

// Package desk carries out what people do with cases and closes. The commands, the review pages and the API all call it.
package desk

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"payrecon/internal/journal"
	"payrecon/internal/report"
	"payrecon/internal/store"
	"payrecon/reconcile"
)

// Desk is safe for concurrent use.
type Desk struct {
	Store *store.Store
	// Shop confirms the orders that a payment is linked to.
	Shop reconcile.Shop
	// Limits are the most that one person may accept, per currency. A currency that is not listed
	// always needs two people, unless the map is nil: then none does.
	Limits map[reconcile.Currency]reconcile.Amount
	// Providers are the configured accounts, and whether each can be sent a fix.
	Providers map[string]bool
	// PaidLater are those whose money may arrive after the order: banks, and any with due_within.
	PaidLater []string
	// FixesWithoutOrder are the accounts that can tell the shop of a payment which has no order.
	FixesWithoutOrder map[string]bool
	// Teams are those of the rule table, sorted and in lower case.
	Teams   []string
	Journal journal.Settings
	// Banks are the accounts that are bank statements, and so pay nothing out.
	Banks []string
	// SignIn is set when people sign in to the pages.
	SignIn bool
	Zone   *time.Location
	Now    func() time.Time
}

// Role is what a person may do. Each includes the ones before it.
type Role int

const (
	Viewer   Role = iota + 1
	Reviewer      // changes cases
	Approver      // also approves fixes, and is the second person to accept
)

func (r Role) String() string { return [...]string{"nobody", "viewer", "reviewer", "approver"}[r] }

// Person is stored as JSON with a session.
type Person struct {
	Name string
	Role Role
	// OnCommandLine is set when the name was typed, or is that of the machine's account.
	OnCommandLine bool `json:"-"`
}

// Cause is why a request was refused.
type Cause int

const (
	Invalid   Cause = iota // it makes no sense as written
	NotFound               // no such case
	Forbidden              // not for this person
	Conflict               // not for the case as it now stands
)

// Refusal is an error for the person who asked. It says what to do instead, and nothing was changed.
type Refusal struct {
	Cause  Cause
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

func refuse(cause Cause, format string, args ...any) error {
	return &Refusal{cause, fmt.Sprintf(format, args...)}
}

// Ref names a case and the revision of its amounts: C-12 as it was opened, C-12.2 after they changed once.
type Ref struct{ Number, Revision int64 }

func RefOf(c *store.Case) Ref { return Ref{c.Number, c.Revision} }

func (r Ref) String() string {
	if r.Revision > 1 {
		return fmt.Sprintf("%s.%d", reconcile.CaseID(r.Number), r.Revision)
	}
	return reconcile.CaseID(r.Number)
}

var refSyntax = regexp.MustCompile(`^[Cc]-(\d{1,18})(?:\.(\d{1,9}))?$`)

// ParseRef takes no bare number, which could as well be an order's.
func ParseRef(text string) (Ref, error) {
	parts := refSyntax.FindStringSubmatch(text)
	if parts == nil {
		return Ref{}, refuse(Invalid, "%q is not a case; write it as C-1042", report.Clip(text, 80))
	}
	number, _ := strconv.ParseInt(parts[1], 10, 64)
	revision, _ := strconv.ParseInt(parts[2], 10, 64) // digits, or blank
	return Ref{number, max(revision, 1)}, nil
}

func noSuchCase(number int64) error {
	return refuse(NotFound, "there is no case %s", reconcile.CaseID(number))
}

// File is all that is known of one case.
type File struct {
	*store.Case
	Sides   reconcile.Sides
	History []reconcile.Event
}

func (d *Desk) Show(ctx context.Context, number int64) (*File, error) {
	c, err := d.Store.Case(ctx, number)
	if err != nil {
		return nil, err
	}
	if c == nil {
		return nil, noSuchCase(number)
	}
	f := &File{Case: c}
	if f.Sides, err = c.Sides(); err != nil {
		return nil, err
	}
	f.History, err = d.Store.History(ctx, number)
	return f, err
}

// Status says in a few words where a case stands.
func (d *Desk) Status(c *store.Case) string {
	switch {
	case c.State == reconcile.CaseClosed && c.Outcome == reconcile.Fixed:
		return "fixed"
	case c.State != reconcile.CaseOpen:
		return string(c.State)
	case c.ProposedBy != "":
		return "awaits a second person"
	case d.snoozed(c):
		return "snoozed until " + c.SnoozedUntil.In(d.Zone).Format(time.DateOnly)
	case c.Approved:
		return "fix approved"
	case report.Progress(&c.Finding) != "":
		return report.Progress(&c.Finding)
	}
	return "open"
}

func (d *Desk) snoozed(c *store.Case) bool { return c.SnoozedUntil.After(d.Now()) }

// Age counts the midnights, in UTC, since the case was opened.
func (d *Desk) Age(c *store.Case) int { return d.age(store.DayOf(c.OpenedAt)) }

func (d *Desk) age(opened store.Day) int { return max(int(store.DayOf(d.Now())-opened), 0) }

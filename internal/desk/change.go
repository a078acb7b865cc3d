package desk

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"payrecon/internal/duration"
	"payrecon/internal/report"
	"payrecon/internal/store"
	"payrecon/reconcile"
	"payrecon/reconcile/cases"
)

type Verb string

const (
	Assign  Verb = "assign"
	Note    Verb = "note"
	Snooze  Verb = "snooze"
	Accept  Verb = "accept"
	Reopen  Verb = "reopen" // also takes back a snooze, a proposal or an approval
	Approve Verb = "approve"
)

var Verbs = []Verb{Note, Assign, Snooze, Accept, Approve, Reopen}

const (
	MaxCases  = 10_000 // in one change
	MaxReason = 4000   // characters
	maxName   = 200    // bytes
	maxSnooze = 366 * duration.Day
)

// Change is what a person asks for.
type Change struct {
	Verb  Verb
	Cases []string // as ParseRef reads them
	// Reason is why, or the note itself. Only assigning may go without.
	Reason string
	To     string // Assign: a name, or "nobody"
	Until  string // Snooze: a date, or a length of time
	// Since, if set, is what Store.NextEvent returned when the person was shown the cases. With it, a change that is sent twice is made
	// once, and one that would overrule a colleague's later decision is refused.
	Since int64
}

// Nobody stands for no assignee, in a change and in a filter.
const Nobody = cases.Nobody

// checkedChange is a Change that has been validated and parsed.
type checkedChange struct {
	verb     Verb
	by       Person
	reason   string
	assignee string
	until    time.Time
	length   time.Duration // of a snooze that was given as a time from now
	refs     map[int64]Ref
}

// Apply makes the change to every case, or to none, and returns them as they then stand.
func (d *Desk) Apply(ctx context.Context, by Person, change Change) (changed []*store.Case, err error) {
	checked, numbers, err := d.checkChange(by, change)
	if err != nil {
		return nil, err
	}
	err = d.Store.EditCases(ctx, numbers, change.Since, func(cases []*store.Case, meanwhile map[int64][]reconcile.Event) error {
		for i, number := range numbers {
			if i == len(cases) || cases[i].Number != number {
				return noSuchCase(number)
			}
			if checked.isRepeat(cases[i], meanwhile[number]) {
				continue
			}
			if err := cmp.Or(checked.conflictWithColleague(cases[i], meanwhile[number]), checked.checkRevision(cases[i]), d.CheckAllowed(by, checked.verb, cases[i])); err != nil {
				return err
			}
			d.applyToCase(checked, cases[i])
		}
		changed = cases
		return nil
	})
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		if len(numbers) > 1 {
			refusal.Reason += "; none of the " + report.Count(len(numbers), "case") + " was changed"
		}
		return nil, refusal
	}
	return changed, err
}

func (d *Desk) checkChange(by Person, change Change) (checked checkedChange, numbers []int64, err error) {
	checked = checkedChange{verb: change.Verb, by: by, refs: map[int64]Ref{}}
	checked.reason = strings.TrimSpace(strings.ReplaceAll(change.Reason, "\r\n", "\n"))
	switch {
	case !slices.Contains(Verbs, checked.verb):
		return checked, nil, refuse(Invalid, "choose what to do: one of %v", Verbs)
	case len(change.Cases) == 0:
		return checked, nil, refuse(Invalid, "choose at least one case")
	case len(change.Cases) > MaxCases:
		return checked, nil, refuse(Invalid, "change at most %s at a time", report.Count(MaxCases, "case"))
	case utf8.RuneCountInString(checked.reason) > MaxReason:
		return checked, nil, refuse(Invalid, "the text is too long; keep it to %s", report.Count(MaxReason, "character"))
	case checked.verb == Note && !visible(checked.reason):
		return checked, nil, refuse(Invalid, "the note is empty; write something")
	case checked.verb != Assign && !visible(checked.reason):
		return checked, nil, refuse(Invalid, "give a reason to %s; the history keeps it", checked.verb)
	}
	if checked.by.Name, err = personName(by.Name); err != nil {
		return checked, nil, err
	}
	if checked.verb == Assign && !strings.EqualFold(strings.TrimSpace(change.To), Nobody) {
		checked.assignee, err = personName(change.To)
		checked.assignee = strings.ToLower(checked.assignee)
	} else if checked.verb == Snooze {
		checked.until, err = d.snoozeEnd(strings.TrimSpace(change.Until))
		checked.length, _ = duration.Parse(strings.TrimSpace(change.Until)) // A date has no length.
	}
	if err != nil {
		return checked, nil, err
	}
	for _, text := range change.Cases {
		ref, err := ParseRef(text)
		if err != nil {
			return checked, nil, err
		}
		if _, twice := checked.refs[ref.Number]; !twice {
			checked.refs[ref.Number] = ref
			numbers = append(numbers, ref.Number)
		}
	}
	return checked, numbers, nil
}

func visible(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsGraphic(r) && !unicode.IsSpace(r) })
}

// personName refuses what could pass for payrecon itself, or make one person look like two.
func personName(text string) (string, error) {
	name := strings.Join(strings.Fields(text), " ")
	if name == "" || len(name) > maxName || report.Plain(name) != name || !utf8.ValidString(name) ||
		strings.EqualFold(name, reconcile.SystemActor) || strings.EqualFold(name, Nobody) {
		return "", refuse(Invalid, "%q cannot be a person's name; write one such as finance@shop.example", report.Clip(text, 80))
	}
	return name, nil
}

func (d *Desk) snoozeEnd(text string) (time.Time, error) {
	until, err := time.ParseInLocation(time.DateOnly, text, d.Zone)
	if length, notLength := duration.Parse(text); notLength == nil {
		until = d.Now().Add(length)
		err = nil
	}
	if err != nil || !until.After(d.Now()) || until.Sub(d.Now()) > maxSnooze {
		return until, refuse(Invalid, "snooze until a date within the coming year, such as %s, or for a time such as 7d",
			d.Now().In(d.Zone).AddDate(0, 0, 7).Format(time.DateOnly))
	}
	return until, nil
}

func (checked checkedChange) checkRevision(c *store.Case) error {
	if checked.verb != Accept && checked.verb != Approve || checked.refs[c.Number] == RefOf(c) || c.State != reconcile.CaseOpen {
		return nil
	}
	return refuse(Conflict, "the amounts of %s have changed: %s If that is what you mean to %s, do it again for %s",
		c.ID(), report.Clip(c.Explanation, 1000), checked.verb, RefOf(c))
}

// CheckAllowed returns why the person may not make this change to the case as it stands, or nil.
func (d *Desk) CheckAllowed(by Person, verb Verb, c *store.Case) error {
	switch {
	case by.Role < Reviewer:
		return refuse(Forbidden, "a viewer cannot change cases")
	case verb == Note:
	case c.State == reconcile.CaseClosed:
		return refuse(Conflict, "%s is closed; it opens again by itself if the data disagree", c.ID())
	case verb == Assign:
	case verb == Reopen:
		if c.State == reconcile.CaseOpen && c.ProposedBy == "" && !c.Approved && !d.snoozed(c) {
			return refuse(Conflict, "%s is open already", c.ID())
		}
	case c.State == reconcile.CaseAccepted:
		return refuse(Conflict, "%s is accepted already; add a note, or reopen it first", c.ID())
	case verb == Accept && !d.trustsName(by) && (c.ProposedBy != "" || d.NeedsTwo(c)):
		return refuse(Forbidden, "accepting %s takes two people, and with sign-in a name on the command line counts as neither; use the review pages", c.ID())
	case verb == Accept && c.ProposedBy != "":
		if by.is(c.ProposedBy) {
			return refuse(Forbidden, "you proposed to accept %s, so another person must confirm it", c.ID())
		}
		if by.Role < Approver {
			return refuse(Forbidden, "%s proposed to accept %s, and only an approver can confirm it", c.ProposedBy, c.ID())
		}
	case verb == Approve:
		return d.checkMayApproveFix(by, c)
	}
	return nil
}

func (d *Desk) checkMayApproveFix(by Person, c *store.Case) error {
	switch {
	case by.Role < Approver:
		return refuse(Forbidden, "only an approver can approve a fix")
	case c.IsLonePayment() && !d.FixesWithoutOrder[c.Provider]:
		return refuse(Conflict, "%s has no fix to approve: only Stripe's resend and replay can tell the shop of a payment that has no order", c.ID())
	case !c.Kind.Fixable() && !c.IsLonePayment():
		return refuse(Conflict, "%s (%s) has no fix to approve; only a missed completion, a renewal or one payment without an order does",
			c.ID(), report.Label(c.Kind))
	case !d.Providers[c.Provider]:
		return refuse(Conflict, "no fix is configured for %s, so complete the order of %s by hand", c.Provider, c.ID())
	case c.Kind == reconcile.RenewalNotApplied && c.Outcome == reconcile.Open:
		return refuse(Conflict, "%s has no withheld fix; only a rule with auto_fix turns on the fix for renewals", c.ID())
	case c.Approved:
		return refuse(Conflict, "the fix for %s is approved already; the next run sends it if that is safe", c.ID())
	case c.ProposedBy != "" || d.snoozed(c):
		return refuse(Conflict, "%s is snoozed or about to be accepted; reopen it first", c.ID())
	}
	return nil
}

// NeedsTwo reports whether accepting a case takes a second person. An amount that is not known counts as above any limit.
func (d *Desk) NeedsTwo(c *store.Case) bool {
	above := func(m reconcile.Money) bool {
		limit, listed := d.Limits[m.Currency]
		return !listed || m.Amount.Abs().Exceeds(limit)
	}
	own := reconcile.Sums{{Currency: c.Currency, Amount: c.AtRisk}, {Currency: c.Currency, Amount: c.Difference}}
	return d.Limits != nil && (c.Unmeasured || c.Kind == reconcile.InvalidRecord || slices.ContainsFunc(append(own, c.Elsewhere...), above))
}

func (d *Desk) applyToCase(checked checkedChange, c *store.Case) {
	act := cases.Act{By: checked.by.Name, At: d.Now(), Reason: checked.reason}
	switch checked.verb {
	case Note:
		act.Note(&c.Case)
	case Assign:
		act.Assign(&c.Case, checked.assignee)
	case Snooze:
		act.Snooze(&c.Case, checked.until.In(d.Zone))
	case Approve:
		act.Approve(&c.Case)
	case Accept:
		act.Accept(&c.Case, d.NeedsTwo(c), cmp.Or(report.Stake(&c.Finding), "No money")+" at stake")
	case Reopen:
		act.Reopen(&c.Case, d.Status(c))
	}
}

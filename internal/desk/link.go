package desk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"payrecon/internal/report"
	"payrecon/internal/store"
	"payrecon/reconcile"
	"payrecon/reconcile/cases"
)

// maxTargets caps the orders of one link. No real transfer pays more.
const maxTargets = 200

// Linking is a person's request to link a case's payment to its orders.
type Linking struct {
	Case string // as ParseRef reads it
	// Targets are orders, by id or reference. For the case of a payout they are lines of the bank.
	Targets []string
	// Payment says which is meant, where the case has several.
	Payment string
	Reason  string
}

// Link stores the link, which every later check uses. It returns what was done, as a sentence.
func (d *Desk) Link(ctx context.Context, by Person, request Linking) (string, error) {
	ref, act, err := d.checkLinking(by, request)
	if err != nil {
		return "", err
	}
	targets := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(request.Targets))), func(text string) bool { return !visible(text) })
	if len(targets) == 0 || len(targets) > maxTargets {
		return "", refuse(Invalid, "name the orders that the payment is for, at most %d", maxTargets)
	}
	file, err := d.Show(ctx, ref.Number)
	if err != nil {
		return "", err
	}
	if err := d.CheckMayLink(by, file); err != nil {
		return "", err
	}
	links, what, err := d.newLinks(ctx, file, request.Payment, targets)
	if err != nil {
		return "", err
	}
	return what, d.editLinks(ctx, ref.Number, func(c *store.Case, stored []reconcile.Link) ([]reconcile.Link, error) {
		if c.State == reconcile.CaseClosed {
			return nil, refuse(Conflict, "%s has just been closed", c.ID())
		}
		return act.Link(&c.Case, what, links, stored), nil
	})
}

// Unlink takes back the links that were made in a case, which is usually closed by then.
func (d *Desk) Unlink(ctx context.Context, by Person, request Linking) (what string, err error) {
	ref, act, err := d.checkLinking(by, request)
	if err != nil {
		return "", err
	}
	err = d.editLinks(ctx, ref.Number, func(c *store.Case, stored []reconcile.Link) ([]reconcile.Link, error) {
		links := linksMadeIn(c, stored)
		if len(links) == 0 {
			return nil, refuse(Conflict, "no link that was made in %s stands; `payrecon order KEY` names the case of an order's link", c.ID())
		}
		what = "The link of " + links[0].Payment.ID + " is undone."
		return act.Unlink(&c.Case, what, links), nil
	})
	return what, err
}

// LinksOf are the links that were made in a case and still stand.
func (d *Desk) LinksOf(ctx context.Context, c *store.Case) ([]reconcile.Link, error) {
	stored, err := d.Store.Links(ctx)
	var parts []reconcile.Link
	for _, l := range stored {
		parts = append(parts, l.Parts()...)
	}
	return linksMadeIn(c, parts), err
}

func linksMadeIn(c *store.Case, stored []reconcile.Link) []reconcile.Link {
	return slices.DeleteFunc(stored, func(l reconcile.Link) bool {
		return l.Undone() || !slices.ContainsFunc(l.Parts(), func(part reconcile.Link) bool { return part.Case == c.Number })
	})
}

func (d *Desk) editLinks(ctx context.Context, number int64, edit func(*store.Case, []reconcile.Link) ([]reconcile.Link, error)) error {
	err := d.Store.EditLinks(ctx, number, func(c *store.Case, stored []reconcile.Link) ([]reconcile.Link, error) {
		if c == nil {
			return nil, noSuchCase(number)
		}
		return edit(c, stored)
	})
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal
	}
	return err
}

func (d *Desk) checkLinking(by Person, request Linking) (ref Ref, act cases.Act, err error) {
	act = cases.Act{At: d.Now(), Reason: strings.TrimSpace(strings.ReplaceAll(request.Reason, "\r\n", "\n"))}
	switch {
	case by.Role < Reviewer:
		return ref, act, refuse(Forbidden, "a viewer cannot change cases")
	case !visible(act.Reason):
		return ref, act, refuse(Invalid, "give a reason; the history keeps it")
	case utf8.RuneCountInString(act.Reason) > MaxReason:
		return ref, act, refuse(Invalid, "the text is too long; keep it to %s", report.Count(MaxReason, "character"))
	}
	if act.By, err = personName(by.Name); err != nil {
		return ref, act, err
	}
	ref, err = ParseRef(request.Case)
	return ref, act, err
}

// CheckMayLink returns why the person may not link anything in the case, or nil.
func (d *Desk) CheckMayLink(by Person, file *File) error {
	switch {
	case by.Role < Reviewer:
		return refuse(Forbidden, "a viewer cannot change cases")
	case file.State == reconcile.CaseClosed:
		return refuse(Conflict, "%s is closed; it opens again by itself if the data disagree", file.ID())
	case file.Sides.Payout != nil && len(file.Sides.Deposits)+len(d.Banks) == 0:
		return refuse(Conflict, "no line of a bank statement could be the payout of %s", file.ID())
	case file.Sides.Payout == nil && len(file.Sides.Payments)+len(file.Sides.Deposits)+len(file.Sides.Debits) == 0:
		return refuse(Conflict, "%s has no payment to link; use the case of the payment that lacks its order", file.ID())
	}
	return nil
}

func (d *Desk) newLinks(ctx context.Context, file *File, paymentID string, targets []string) ([]reconcile.Link, string, error) {
	if file.Sides.Payout != nil {
		return d.linksToPayout(ctx, file, targets)
	}
	payment, err := d.paymentToLink(file, paymentID)
	if err != nil {
		return nil, "", err
	}
	ids, err := d.orderIDs(ctx, targets)
	what := fmt.Sprintf("Payment %s is linked to %s: %s.", payment.ID, report.Count(len(ids), "order"), strings.Join(ids, ", "))
	return []reconcile.Link{{Payment: payment, Orders: ids}}, what, err
}

func (d *Desk) paymentToLink(file *File, id string) (reconcile.Keyed, error) {
	debits := d.debitsOf(file)
	if at := slices.IndexFunc(debits, func(debit reconcile.Keyed) bool { return debit.ID == id }); at >= 0 {
		return debits[at], nil
	}
	var fitting []reconcile.Keyed
	for _, p := range file.Sides.Payments {
		// The other ids of a bank's payment are also those of its refunds and reversals, which are lines of their own.
		if id == "" || p.ID == id || p.HasID(id) && !slices.Contains(d.Banks, p.Provider) {
			fitting = append(fitting, reconcile.Keyed{Provider: p.Provider, ID: p.ID})
		}
	}
	// A buyer may have the very name of a provider.
	for _, r := range file.Sides.Deposits {
		if id == "" || r.LineID == id {
			fitting = append(fitting, reconcile.Keyed{Provider: r.Bank, ID: r.LineID})
		}
	}
	if len(fitting) != 1 {
		return reconcile.Keyed{}, refuse(Invalid, "say with --payment which payment of %s to link: %s", file.ID(), report.Clip(strings.Join(d.Linkable(file), ", "), 1000))
	}
	return fitting[0], nil
}

// Linkable are the ids of what a link in the case can be about: its payments, and the debits that refund them at a bank.
func (d *Desk) Linkable(file *File) []string {
	ids := slices.Clone(file.PaymentIDs)
	for _, debit := range d.debitsOf(file) {
		ids = append(ids, debit.ID)
	}
	return ids
}

// debitsOf are the bank's lines that were taken for refunds of the case's credits, and those that may be its orders' refunds.
func (d *Desk) debitsOf(file *File) (debits []reconcile.Keyed) {
	for _, p := range file.Sides.Payments {
		for _, refund := range p.Refunds {
			if slices.Contains(d.Banks, p.Provider) && refund.ID != p.ID {
				debits = append(debits, reconcile.Keyed{Provider: p.Provider, ID: refund.ID})
			}
		}
	}
	return append(debits, file.Sides.Debits...)
}

// orderIDs asks the shop, so that a typo is refused now. One order's reference may be another's id, and is then refused too.
func (d *Desk) orderIDs(ctx context.Context, keys []string) (ids []string, err error) {
	orders, err := d.Shop.Lookup(ctx, reconcile.Keys{OrderRefs: keys})
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		var byID, byReference []string
		for o := range orders.All {
			if o.ID == key {
				byID = append(byID, o.ID)
			} else if o.Reference == key {
				byReference = append(byReference, o.ID)
			}
		}
		switch {
		case len(byID)+len(byReference) == 0:
			return nil, refuse(NotFound, "the shop has no order %q", report.Clip(key, 80))
		case len(byID) > 0 && len(byReference) > 0 && !slices.Contains(byReference, key):
			return nil, refuse(Invalid, "%q is the id of one order and the reference of order %s; name the order by its other number", key, byReference[0])
		}
		ids = slices.Concat(ids, byID, byReference)
	}
	return slices.Compact(slices.Sorted(slices.Values(ids))), nil
}

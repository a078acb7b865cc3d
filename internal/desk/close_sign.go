package desk

import (
	"context"
	"strings"

	"payrecon/reconcile"
)

// Signing is one of the two signatures of a close.
type Signing string

const (
	SignAsPreparer Signing = "sign"
	SignAsApprover Signing = "approve"
)

// SignClose signs the figures that ref names; see reconcile.Close.Ref.
func (d *Desk) SignClose(ctx context.Context, by Person, as Signing, ref string) error {
	name, err := personName(by.Name)
	if err != nil {
		return err
	}
	text, _, _ := strings.Cut(ref, ".")
	month, _, err := d.month(text)
	if err != nil {
		return err
	}
	c, err := d.closeOf(ctx, month)
	switch {
	case err != nil:
		return err
	case c == nil:
		return notClosed(month)
	case d.CheckMaySign(by, as, c) != nil:
		return d.CheckMaySign(by, as, c)
	case !c.HasRef(month + ref[len(text):]):
		return refuse(Conflict, "the figures of %s are now those that %s prepared as %s; look at them, and %s %[3]s", month, c.Prepared.By, c.Ref(), as)
	}
	sign := d.Store.ApproveClose
	if as == SignAsPreparer {
		sign = d.Store.SignClose
	}
	return explainCloseConflict(month, sign(ctx, month, c.Revision, reconcile.Signature{By: name, At: d.Now(), SignedIn: d.SignIn}))
}

// CheckMaySign returns why the person may not sign the close, or nil.
func (d *Desk) CheckMaySign(by Person, as Signing, c *reconcile.Close) error {
	switch {
	case by.Role < Reviewer:
		return refuse(Forbidden, "a viewer cannot sign a close")
	case c.Approved.By != "":
		return refuse(Conflict, "%s is approved already, by %s", c.Month, c.Approved.By)
	case !d.trustsName(by):
		return refuse(Forbidden, "sign-in is configured, so a name on the command line is no signature; sign in, and %s %s on the Closes page", as, c.Ref())
	case as == SignAsPreparer:
		if !d.AwaitsPreparer(c) {
			return refuse(Conflict, "%s is prepared already, by %s; another person approves it", c.Month, c.Prepared.By)
		}
	case by.Role < Approver:
		return refuse(Forbidden, "only an approver can approve a close")
	case c.IsDraft():
		return refuse(Conflict, "%s is a draft; one person signs it as preparer, with `payrecon close sign %s`, and another approves it", c.Month, c.Ref())
	case d.AwaitsPreparer(c):
		return refuse(Conflict, "%s was prepared by %s without signing in; one person signs it as preparer, and another approves it", c.Month, c.Prepared.By)
	case by.is(c.Prepared.By):
		return refuse(Forbidden, "you prepared %s, so another person must approve it", c.Month)
	}
	return nil
}

func (p Person) is(name string) bool {
	return strings.EqualFold(name, strings.Join(strings.Fields(p.Name), " "))
}

// AwaitsPreparer reports whether the close still needs a preparer's signature: it is a draft, or was prepared without the required
// sign-in.
func (d *Desk) AwaitsPreparer(c *reconcile.Close) bool {
	return c.IsDraft() || d.SignIn && !c.Prepared.SignedIn && c.Approved.By == ""
}

// trustsName reports whether a name can count as one of two people. With sign-in, a name on the command line does not, since anyone can
// type it.
func (d *Desk) trustsName(p Person) bool { return !d.SignIn || !p.OnCommandLine }

package repair

import (
	"context"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
)

// The hook and the statement are given the period's end and not its length, so a repeated fix does not extend the access twice.

func renewalOf(fix *reconcile.RenewalFix) string { return "the renewal of " + fix.Access.ID }

type renewingReplay struct {
	*replay
	renewals sources.RenewalReplayer
}

func (r renewingReplay) PrepareRenewal(ctx context.Context, fix reconcile.RenewalFix) (reconcile.Delivery, error) {
	n, err := r.renewals.Renewal(ctx, fix)
	if err != nil {
		return reconcile.Delivery{}, err
	}
	return r.delivery(renewalOf(&fix), n), nil
}

type hookRenewal struct {
	Case         string           `json:"case"`
	Provider     string           `json:"provider"`
	Payment      hookRecord       `json:"payment"`
	Subscription hookSubscription `json:"subscription"`
}

type hookSubscription struct {
	ID        string    `json:"id"`
	PaidFrom  time.Time `json:"paid_from"`
	PaidUntil time.Time `json:"paid_until"`
}

func (h *hook) PrepareRenewal(_ context.Context, fix reconcile.RenewalFix) (reconcile.Delivery, error) {
	paid := &fix.Paid
	body, err := hookMessage[hookRenewal]{"subscription.renewed", paid.Charge().At.UTC(), hookRenewal{
		fix.Case, h.env.Account, hookRecord{paid.Payment(), string(paid.State), fix.Currency.Format(paid.Amount), fix.Currency},
		hookSubscription{fix.Access.ID, paid.From.UTC(), paid.To.UTC()},
	}}.encode()
	return h.delivery(renewalOf(&fix), body), err
}

// The statement must test a column that it sets. Otherwise it would overwrite what the shop wrote after the row was read.
var renewalStatementRules = statementRules{
	setting: "fix.renewal_statement", keyParameter: "subscription_id", assignedParameter: "paid_until", guardDescription: "the end of access, by the column that it sets",
	parameterNames: []string{"case", "paid_at", "paid_until", "payment_id", "provider", "subscription_id"},
	example:        "UPDATE members SET paid_through = :paid_until WHERE subscription = :subscription_id AND paid_through < :paid_until",
}

type renewingUpdate struct {
	*update
	renewal statement
}

func (u renewingUpdate) Receiver() string { return "fix.statement or fix.renewal_statement" }

func (u renewingUpdate) Rehearse(ctx context.Context) error {
	return u.rehearse(ctx, u.statement, u.renewal)
}

func (u renewingUpdate) PrepareRenewal(_ context.Context, fix reconcile.RenewalFix) (reconcile.Delivery, error) {
	at := fix.Paid.Charge().At
	return u.delivery(u.renewal, renewalOf(&fix), at, []parameters{{
		"subscription_id": fix.Access.ID, "paid_until": u.timestamp(fix.Paid.To),
		"payment_id": fix.Paid.Payment(), "paid_at": u.timestamp(at), "provider": u.env.Account, "case": fix.Case,
	}}), nil
}

package repair

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"payrecon/internal/checkup"
	"payrecon/internal/secret"
	"payrecon/sources"
)

// Check is the result of one event of a probe.
type Check struct {
	Verdict   checkup.Verdict
	Diagnosis *Diagnosis // set if Warned or Failed
}

// Probed is how a handler took two events for an order that cannot exist.
type Probed struct {
	// Signed is Skipped where only the provider can sign.
	Signed Check
	// BadlySigned is Skipped where it only met the fault that Signed names.
	BadlySigned Check

	signedStatus int
}

// Probe posts at most two events, and only to webhook.url. A bad setting is a *sources.SettingError.
func Probe(ctx context.Context, scheme sources.Scheme, webhook sources.Webhook, now time.Time) (Probed, error) {
	endpoint, err := NewHandler(webhook, scheme)
	if err != nil {
		return Probed{}, err
	}
	signed, err := signChecked(scheme, scheme.Sample(impossibleOrder(), now), webhook.Secret, now)
	if errors.Is(err, sources.ErrCannotSign) {
		return Probed{Signed: Check{Verdict: checkup.Skipped}, BadlySigned: endpoint.judgeBadlySigned(endpoint.Post(ctx, badlySigned(scheme, now)))}, ctx.Err()
	} else if err != nil {
		return Probed{}, err
	}
	return endpoint.probe(ctx, signed, badlySigned(scheme, now))
}

func (e *Endpoint) probe(ctx context.Context, signed, forged sources.Notification) (Probed, error) {
	good, bad := e.Post(ctx, signed), e.Post(ctx, forged)
	probed := Probed{e.judgeSigned(good, bad), e.judgeBadlySigned(bad), good.Status}
	switch {
	case probed.BadlySigned.Verdict != checkup.Failed:
	case good.Delivered && good.Status != bad.Status:
		// The handler is evidently there, and any way of refusing will do.
		probed.BadlySigned = Check{Verdict: checkup.Passed}
	case good.Status == bad.Status && good.Diagnosis != nil:
		probed.BadlySigned = Check{Verdict: checkup.Skipped}
	}
	return probed, ctx.Err()
}

// impossibleOrder starts with letters, so that a handler which casts it to a number finds no order either.
func impossibleOrder() string { return "payrecon-probe-" + randomHex(8) }

func randomHex(bytes int) string {
	random := make([]byte, bytes)
	rand.Read(random)
	return hex.EncodeToString(random)
}

// badlySigned has a well-formed signature by a key that nobody has, or none where payrecon cannot make one.
func badlySigned(scheme sources.Scheme, now time.Time) sources.Notification {
	sample := scheme.Sample(impossibleOrder(), now)
	if signed, err := scheme.Sign(sample, secret.Value(randomHex(32)), now); err == nil {
		return signed
	}
	return sample
}

func (e *Endpoint) judgeSigned(good, bad Answer) Check {
	if good.Diagnosis == nil {
		return Check{Verdict: checkup.Passed}
	}
	// A handler that tells the two events apart has been reached and has accepted the signature.
	switch fault := good.Diagnosis.Fault; {
	case fault != WrongPath && fault != Rejected && fault != ServerError:
	case bad.Status != 0 && bad.Status != good.Status:
		return Check{checkup.Failed, &Diagnosis{UnknownOrder,
			fmt.Sprintf("%s answered HTTP %d for an order that it does not know, so the provider would keep trying", e.setting, good.Status),
			"have the handler answer 200 for unknown orders and for repeats"}}
	case fault == Rejected:
		good.Diagnosis.Remedy += ". If the secret is right, have the handler answer 200 for an order that it does not know"
	}
	return Check{checkup.Failed, good.Diagnosis}
}

func (e *Endpoint) judgeBadlySigned(bad Answer) Check {
	var fault Fault
	if bad.Diagnosis != nil {
		fault = bad.Diagnosis.Fault
	}
	switch fault {
	case Rejected:
		return Check{Verdict: checkup.Passed}
	case ServerError:
		return Check{checkup.Warned, &Diagnosis{ServerError,
			fmt.Sprintf("%s answered HTTP %d to a bad signature", e.setting, bad.Status),
			"look in the shop's log whether the handler failed, and have it answer 400"}}
	case "", WrongSuccess:
		// Some handlers, WooCommerce's among them, answer so while they reject the event.
		return Check{checkup.Warned, &Diagnosis{TakesBadSignature,
			fmt.Sprintf("%s answered HTTP %d to a bad signature", e.setting, bad.Status),
			"make sure that the handler verifies signatures, or anyone can mark an order paid"}}
	}
	return Check{checkup.Failed, bad.Diagnosis}
}

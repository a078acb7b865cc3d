package repair

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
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

// Probed is how a handler took up to two events for an order that cannot exist.
type Probed struct {
	// Signed is Skipped where only the provider can sign.
	Signed Check
	// BadlySigned is Skipped if it failed for the same reason as Signed.
	BadlySigned Check
	// NotForged is why no badly signed event was sent, if none was.
	NotForged string

	signedStatus int
}

// Probe posts at most two events, and only to webhook.url. A bad setting is a *sources.SettingError.
func Probe(ctx context.Context, scheme sources.Scheme, webhook sources.Webhook, now time.Time) (Probed, error) {
	endpoint, err := NewHandler(webhook, scheme)
	if err != nil {
		return Probed{}, err
	}
	signed, err := signChecked(scheme, scheme.Sample(nonexistentOrderID(), now), webhook.Secret, now)
	if errors.Is(err, sources.ErrCannotSign) {
		return Probed{Signed: Check{Verdict: checkup.Skipped}, BadlySigned: endpoint.judgeBadlySigned(endpoint.Post(ctx, badlySigned(scheme, now)))}, ctx.Err()
	} else if err != nil {
		return Probed{}, err
	}
	if reason, known := skipBadSignature[endpoint.handler]; known {
		return Probed{Signed: endpoint.judgeKnownHandler(endpoint.Post(ctx, signed)), BadlySigned: Check{Verdict: checkup.Skipped}, NotForged: reason}, ctx.Err()
	}
	return endpoint.probe(ctx, signed, badlySigned(scheme, now))
}

// skipBadSignature has the handlers that get no badly signed event, with the reason. They are known to verify signatures.
var skipBadSignature = map[sources.Handler]string{
	sources.WooCommerce: "not tried: the gateway verifies signatures, and would show a bad one as a warning in its settings",
	sources.Medusa:      "not tried: Medusa verifies signatures, but only after it has answered",
}

// judgeKnownHandler judges the signed event alone, for a handler in skipBadSignature.
func (e *Endpoint) judgeKnownHandler(good Answer) Check {
	switch {
	case good.Diagnosis != nil:
		return Check{checkup.Failed, good.Diagnosis}
	case e.handler == sources.Medusa:
		return Check{checkup.Warned, &Diagnosis{Unconfirmed,
			"Medusa answered, but it answers 200 to any signature, so doctor cannot tell whether webhook.secret is right",
			`if it is wrong, Medusa's log now has "No signatures found matching the expected signature"`}}
	}
	return Check{Verdict: checkup.Passed}
}

func (e *Endpoint) probe(ctx context.Context, signed, forged sources.Notification) (Probed, error) {
	// The signed event goes last, for a shop that shows its latest webhook as its status.
	bad := e.Post(ctx, forged)
	good := e.Post(ctx, signed)
	probed := Probed{Signed: e.judgeSigned(good, bad), BadlySigned: e.judgeBadlySigned(bad), signedStatus: good.Status}
	switch {
	case good.Delivered && good.Status == http.StatusOK && bad.Status == http.StatusNoContent:
		// Such a handler rejects a bad signature with 204, so that the sender does not retry it.
		probed.BadlySigned = Check{Verdict: checkup.Passed}
	case probed.BadlySigned.Verdict != checkup.Failed:
	case good.Delivered && good.Status != bad.Status:
		// The signed event was delivered, so any other status for the bad one counts as a refusal.
		probed.BadlySigned = Check{Verdict: checkup.Passed}
	case good.Status == bad.Status && good.Diagnosis != nil:
		probed.BadlySigned = Check{Verdict: checkup.Skipped}
	}
	return probed, ctx.Err()
}

// nonexistentOrderID starts with letters, so that a handler which casts it to a number finds no order either.
func nonexistentOrderID() string { return "payrecon-probe-" + randomHex(8) }

func randomHex(bytes int) string {
	random := make([]byte, bytes)
	rand.Read(random)
	return hex.EncodeToString(random)
}

// badlySigned has a well-formed signature by a key that nobody has, or none where payrecon cannot make one.
func badlySigned(scheme sources.Scheme, now time.Time) sources.Notification {
	sample := scheme.Sample(nonexistentOrderID(), now)
	if signed, err := scheme.Sign(sample, secret.Value(randomHex(32)), now); err == nil {
		return signed
	}
	return sample
}

func (e *Endpoint) judgeSigned(good, bad Answer) Check {
	switch {
	case good.Diagnosis == nil && good.Status == bad.Status:
		return Check{checkup.Warned, &Diagnosis{Unconfirmed,
			fmt.Sprintf("%s answered HTTP %d to a good and a bad signature alike, so doctor cannot tell whether the secret is right", e.setting, good.Status),
			"look in the shop's log whether it took the second of the two events"}}
	case good.Diagnosis == nil:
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
		// This only warns: some handlers answer 2xx while they reject the event, or verify it afterwards.
		return Check{checkup.Warned, &Diagnosis{TakesBadSignature,
			fmt.Sprintf("%s answered HTTP %d to a bad signature, so doctor cannot tell whether it verifies signatures", e.setting, bad.Status),
			"look in the shop's log or code whether it rejects such an event, as it must"}}
	}
	return Check{checkup.Failed, bad.Diagnosis}
}

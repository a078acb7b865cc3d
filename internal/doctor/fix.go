package doctor

import (
	"context"
	"errors"

	"payrecon/internal/checkup"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/repair"
)

// rehearser is a route whose statement can be planned without being run.
type rehearser interface {
	Rehearse(ctx context.Context) error
}

// prober is a route with a handler of its own.
type prober interface {
	Probe(ctx context.Context) (repair.Probed, error)
}

// fix tries the route in a way that changes nothing.
func (a *account) fix(ctx context.Context) []checkup.Result {
	name := a.name.Sub("fix")
	switch route := a.opened.Fixer.(type) {
	case nil:
		return only(name.Skip("none is configured, so missed completions go to review"))
	case rehearser:
		return only(name.Of(route.Rehearse(ctx), "the database accepts fix.statement, which was planned and not run",
			"correct fix.statement, or let the user in fix.database update its table"))
	case prober:
		probed, err := route.Probe(ctx)
		if err != nil {
			return only(name.Error(err, "run it again"))
		}
		return probeResults(name, name.Sub("bad_signature"), probed)
	case sources.ResendTrier:
		if _, readable := a.granted(); !readable[anyTopic] {
			return only(name.Skip("the permission to resend was not checked, as the credential opens nothing"))
		}
		return only(judgeResend(name, route.TryResend(ctx)))
	}
	return only(name.Pass("by replay; the settings are complete, and webhook.handler tries them"))
}

func judgeResend(name checkup.Name, err error) checkup.Result {
	if err == nil {
		return name.Pass("the credential was not refused a resend, tried on an event that cannot exist")
	}
	result := name.Error(err, apiRemedy)
	if _, refused := errors.AsType[*reconcile.SetupError](err); refused {
		result.Remedy = "let it resend events, or choose another fix.via: " + result.Remedy
		return result
	}
	result.Detail = "the permission to resend could not be checked: " + result.Detail
	return result.AsWarning()
}

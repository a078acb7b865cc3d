package repair

import (
	"errors"
	"time"

	"payrecon/internal/secret"
	"payrecon/sources"
)

// CheckKey returns a *sources.SettingError if the scheme can certainly not use the key as webhook.secret. It does no I/O.
func CheckKey(scheme sources.Scheme, key secret.Value, now time.Time) error {
	_, err := signChecked(scheme, scheme.Sample(nonexistentOrderID(), now), key, now)
	switch {
	case !errors.Is(err, sources.ErrCannotSign):
		return err
	case key == "":
		return sources.BadSetting("webhook.secret", "missing; give the id of the webhook, which the provider's signature covers")
	}
	return nil
}

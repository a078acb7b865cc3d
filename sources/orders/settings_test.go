package orders

import (
	"errors"
	"strings"
	"testing"

	"payrecon/sources"
)

func TestBadSettingsAreNamed(t *testing.T) {
	for want, edit := range map[string]func(*Settings){
		"database: missing":                       func(s *Settings) { s.Database = "" },
		"database: not a database URL":            func(s *Settings) { s.Database = "shop.db" },
		"query: missing":                          func(s *Settings) { s.Query = " -- later\n;" },
		"query: has a second statement on line 2": func(s *Settings) { s.Query = "SET x = 1;\nSELECT 1" },
		`amount_unit: "cents" is not a unit`:      func(s *Settings) { s.AmountUnit = "cents" },
		`timezone: "Warsaw" is not`:               func(s *Settings) { s.Timezone = "Warsaw" },
		`timezone: "Local" is not`:                func(s *Settings) { s.Timezone = "Local" },
		`statuses.done: "paid" is not a common`:   func(s *Settings) { s.Statuses = map[string]string{"done": "paid"} },
		"statuses.done: also mapped to failed":    func(s *Settings) { s.Statuses = map[string]string{"done": "succeeded", "Done": "failed"} },
		`providers.card: "strpe" is not a configured provider; use one of adyen, cards, stripe`: func(s *Settings) {
			s.Providers = map[string]string{"card": "strpe"}
		},
	} {
		settings := Settings{Database: "sqlite:shop.db", Query: "SELECT 1"}
		edit(&settings)
		_, err := Open(settings, Env{Dir: t.TempDir(), Providers: accounts})
		if _, ok := errors.AsType[*sources.SettingError](err); !ok || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want a SettingError that starts with %q", err, want)
		}
	}
}

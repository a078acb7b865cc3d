package alerts_test

import (
	"errors"
	"strings"
	"testing"

	"payrecon/alerts"
	sample "payrecon/internal/report/reporttest"
	"payrecon/sources"
)

func TestBadSettingsAreNamed(t *testing.T) {
	const token, hook = "xoxb-hunter2", "http://127.0.0.1/services/hunter2"
	type settings = alerts.SlackSettings
	for _, c := range []struct {
		setting  string
		settings settings
	}{
		{"token", settings{}},
		{"token", settings{Token: hook, Channel: "#a"}},
		{"token", settings{Token: "Bearer " + token, Channel: "#a"}},
		{"channel", settings{Token: token}},
		{"channel", settings{Token: token, Channel: "#a, #b"}},
		{"webhook_url", settings{Token: token, Channel: "#a", WebhookURL: hook}},
		{"webhook_url", settings{WebhookURL: token}},
		{"api_url", settings{Token: token, Channel: "#a", APIURL: "127.0.0.1/api"}},
		{"mention", settings{WebhookURL: hook, Mention: "@finance"}},
		{"teams", settings{WebhookURL: hook, Teams: map[string]string{"support": "#b"}}},
		{"teams.support", settings{Token: token, Channel: "#a", Teams: map[string]string{"support": ""}}},
	} {
		_, err := alerts.NewSlack(c.settings, sample.Zone)
		if bad, ok := errors.AsType[*sources.SettingError](err); !ok || bad.Setting != c.setting || strings.Contains(bad.Remedy, "hunter2") {
			t.Errorf("got %v, want an error about %s", err, c.setting)
		}
	}
}

func TestASecretMayEndInALineBreak(t *testing.T) {
	w := newWorld(t)
	w.settings.Token += "\n"
	w.post(sample.Clean())
	w.useWebhook()
	w.settings.WebhookURL += "\r\n"
	w.post(sample.Clean())
	w.expect(0, "#payments", "#webhook")
}

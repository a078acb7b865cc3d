// Package adyen reads an Adyen merchant account from its reports, as Adyen has no API that lists or finds payments.
package adyen

import (
	"cmp"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/statement"
)

type Settings struct {
	sources.Common     `yaml:",inline"`
	statement.Format   `yaml:",inline"`
	statement.Delivery `yaml:",inline"`

	MerchantAccount string                      `yaml:"merchant_account"`
	APIKey          secret.Value                `yaml:"api_key"`
	BaseURL         string                      `yaml:"base_url"`
	RateLimit       float64                     `yaml:"rate_limit"`
	FirstBatch      int                         `yaml:"first_batch"` // 0 downloads no settlement reports
	AllowGaps       bool                        `yaml:"allow_gaps"`
	Path            string                      `yaml:"path"` // in place of downloading
	Types           map[string]statement.Effect `yaml:"types"`
}

func Defaults() sources.Settings {
	return &Settings{BaseURL: "https://ca-live.adyen.com", RateLimit: 10}
}

// Mode is not known of reports on disk.
func (s *Settings) Mode() sources.Mode {
	if s.Path != "" {
		return ""
	}
	return sources.ModeByHost(s.BaseURL, "ca-live.adyen.com", "ca-test.adyen.com")
}

var (
	keyShape     = regexp.MustCompile(`^[[:graph:]]+$`)
	accountShape = regexp.MustCompile(`^\w[\w.-]*$`)
)

func (s *Settings) Open(env sources.Env) (reconcile.Provider, error) {
	replays := s.Fix.Via == sources.Replay
	zone, err := time.LoadLocation(s.Timezone)
	switch {
	case err != nil || s.Path == "" && s.Timezone == "":
		return nil, sources.BadSetting("timezone", "give the time zone of the Adyen account, such as Europe/Amsterdam; it decides where a daily report ends")
	case (s.Path == "" || replays) && !accountShape.MatchString(s.MerchantAccount):
		return nil, sources.BadSetting("merchant_account", "give the merchant account's name as the Customer Area shows it")
	case s.Path != "" && (s.APIKey != "" || s.FirstBatch != 0):
		return nil, sources.BadSetting("path", "reports are either downloaded or read from disk; remove path, or api_key and first_batch")
	case s.FirstBatch < 0:
		return nil, sources.BadSetting("first_batch", "give the number of the first settlement batch to download")
	}
	if _, err := decodeKey(s.Webhook.Secret); err != nil && (replays || s.Webhook.Secret != "") {
		return nil, sources.BadSetting("webhook.secret", "%v", err)
	}
	hooks := webhooks{account: s.MerchantAccount, live: !strings.Contains(s.BaseURL, "//ca-test.")}
	if s.Path != "" {
		return s.openFolder(env, hooks, zone)
	}
	return s.openDownloads(env, hooks, zone)
}

func (s *Settings) openFolder(env sources.Env, hooks webhooks, zone *time.Location) (reconcile.Provider, error) {
	if _, err := filepath.Match(s.Path, ""); err != nil {
		return nil, sources.BadSetting("path", "give a file or a glob, such as reports/*.csv")
	}
	source := statement.Path(env.Dir, s.Path)
	if s.Timezone != "" {
		source = datedByName(source, zone)
	}
	delivery := statement.Delivery{LateAfter: cmp.Or(s.LateAfter, maxLagDays*24*time.Hour), QuietDays: s.QuietDays}
	files, err := statement.Open(env, source, statement.Options{Format: s.Format, Types: s.Types}, delivery, accounting, settlement)
	if err != nil {
		return nil, err
	}
	files.Expected = func(reach time.Time) bool { return !overdue(reach, env.Now()) }
	return &folder{files, hooks, env, source, s.Format, s.AllowGaps}, nil
}

func (s *Settings) openDownloads(env sources.Env, hooks webhooks, zone *time.Location) (reconcile.Provider, error) {
	key := secret.Value(strings.TrimSpace(string(s.APIKey)))
	switch {
	case !keyShape.MatchString(string(key)):
		return nil, sources.BadSetting("api_key", "give the API key of a report user, or set path to read reports from disk")
	case s.Format != statement.Format{Timezone: s.Timezone}:
		return nil, sources.BadSetting("path", "the settings for a file's format apply only with path; remove them to download")
	case s.LateAfter != 0 || len(s.QuietDays) > 0:
		return nil, sources.BadSetting("path", "late_after and quiet_days apply only with path; to download, remove them and see allow_gaps")
	}
	client, err := sources.NewClient(sources.API{
		BaseURL:    s.BaseURL,
		RateLimit:  s.RateLimit,
		Header:     http.Header{"X-Api-Key": {string(key)}},
		Secrets:    []secret.Value{key},
		OnlyGET:    true,
		Transport:  env.Transport,
		Pace:       env.Pace,
		Now:        env.Now,
		Credential: "providers." + env.Name + ".api_key",
		Remedy:     "use the key of a report user that has the role Merchant Report Download for merchant_account",
	})
	if err != nil {
		return nil, err
	}
	return &downloads{
		webhooks: hooks, env: env, zone: zone, client: client, firstBatch: s.FirstBatch, allowGaps: s.AllowGaps,
		archive: &archive{memory: env.Memory, prefix: s.MerchantAccount + "/"},
		options: statement.Options{Format: statement.Format{Timezone: s.Timezone, DecimalMark: statement.Point}, Types: s.Types},
	}, nil
}

var abilities = reconcile.Abilities{Lists: true, FromFiles: true, BlindSpots: []string{
	"is known only from its daily reports: the last day's payments, and disputes that have not yet moved money, are not seen",
}}

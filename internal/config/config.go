// Package config reads payrecon.yaml.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"payrecon/alerts"
	"payrecon/internal/duration"
	"payrecon/internal/journal"
	"payrecon/internal/secret"
	"payrecon/internal/strictyaml"
	"payrecon/sources"
	"payrecon/sources/orders"
)

// Config is the whole file. A new section is a field here and, if it has defaults, a line in Defaults.
// Each setting also needs a row in docs/configuration.md; then run `make schema`.
type Config struct {
	Path string `yaml:"-"` // as it was given
	Dir  string `yaml:"-"` // absolute

	// Name keeps several shops apart in one store.
	Name     string         `yaml:"name"`
	Location *time.Location `yaml:"timezone"`
	// Store is a PostgreSQL URL, or sqlite: and an absolute path.
	Store  secret.Value  `yaml:"store"`
	Settle time.Duration `yaml:"settle"`
	// Horizon is how far back the daily run reads orders, to find those that changed without a new updated_at.
	Horizon time.Duration `yaml:"horizon"`
	// MinLinked is the percentage of paid orders that must link to a payment. Below it a source is taken to be wrong; 0 turns the check
	// off.
	MinLinked     int              `yaml:"min_linked_percent"`
	Orders        orders.Settings  `yaml:"orders"`
	Providers     []Provider       `yaml:"-"` // in the file's order; see readProviders
	Subscriptions Subscriptions    `yaml:"subscriptions"`
	Payouts       Payouts          `yaml:"payouts"`
	Fixes         Fixes            `yaml:"fixes"`
	Cases         Cases            `yaml:"cases"`
	Journal       journal.Settings `yaml:"journal"`
	ExpectedFees  []ExpectedFee    `yaml:"expected_fees"`
	// Rules is the path of the rule file, ready to open; blank for the default table alone.
	Rules  string                `yaml:"rules"`
	Slack  *alerts.SlackSettings `yaml:"slack"`  // nil without Slack
	Events *alerts.EventSettings `yaml:"events"` // nil without events
	Inbox  Inbox                 `yaml:"inbox"`
	Serve  Serve                 `yaml:"serve"`

	Schedules  map[string]Schedule `yaml:"schedules"`
	Monitoring alerts.Monitoring   `yaml:"monitoring"`
	// Deadline ends a run, and KeepRuns is how long the summary of one is stored.
	Deadline time.Duration `yaml:"deadline"`
	KeepRuns time.Duration `yaml:"keep_runs"`

	root strictyaml.Node
}

// Fixes bounds the repairs of one run.
type Fixes struct {
	MaxPerRun    int           `yaml:"max_per_run"`
	VerifyWithin time.Duration `yaml:"verify_within"`
}

// DefaultName is the name of a shop that was given none.
const DefaultName = "default"

// Defaults are what a file is decoded into.
func Defaults() Config {
	return Config{
		Name:          DefaultName,
		Location:      time.UTC,
		Store:         "payrecon.db",
		Settle:        15 * time.Minute,
		Horizon:       90 * duration.Day,
		MinLinked:     5,
		Subscriptions: Subscriptions{Grace: defaultAccessGrace},
		Payouts:       Payouts{Grace: defaultBookingGrace},
		Serve:         Serve{Listen: "127.0.0.1:8080"},
		Fixes:         Fixes{MaxPerRun: 500, VerifyWithin: 30 * time.Second},
		Journal:       journal.Defaults(),
		Inbox:         defaultInbox(),
		Schedules:     defaultSchedules(),
		Monitoring:    alerts.DefaultMonitoring(),
		Deadline:      time.Hour,
		KeepRuns:      400 * duration.Day,
	}
}

// Load reads and checks the file at path. Types gives, for each type of provider, its settings filled with the defaults.
// What lies inside orders, a provider or slack is checked further when that part is opened; see Locate.
func Load(path string, lookupEnv func(string) (string, bool), types map[string]func() sources.Settings) (*Config, error) {
	root, err := strictyaml.ReadFile(path, lookupEnv)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; have `payrecon init` write one (docs/configuration.md has an example), "+
			"name another with --config, or try `payrecon demo`, which needs none", path, fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	file := struct {
		Config    `yaml:",inline"`
		Providers strictyaml.Node `yaml:"providers"`
	}{Config: Defaults()}
	if err := root.Decode(&file); err != nil {
		return nil, err
	}
	c := &file.Config
	c.Path, c.root = path, root
	if c.Dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return nil, fmt.Errorf("find the folder of %s: %w", path, err)
	}
	if c.Providers, err = readProviders(root.At("providers"), types); err != nil {
		return nil, err
	}
	if err := c.check(); err != nil {
		return nil, err
	}
	if err := c.checkInbox(); err != nil {
		return nil, err
	}
	if err := c.checkLedgers(); err != nil {
		return nil, err
	}
	if err := c.checkOperations(lookupEnv); err != nil {
		return nil, err
	}
	if err := c.checkJournal(); err != nil {
		return nil, err
	}
	if err := c.checkServe(); err != nil {
		return nil, err
	}
	if c.Rules != "" {
		c.Rules = inFolder(filepath.Dir(path), c.Rules)
	}
	if c.Store, err = c.storeURL(); err != nil {
		return nil, err
	}
	return c, nil
}

// Names appear in URLs, keys of the store and setting paths.
var identifier = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

const identifierRemedy = "use up to 64 letters (a to z), digits, _ and -, starting with a letter or digit"

func (c *Config) check() error {
	switch {
	case c.root.At("orders").Blank():
		return c.root.At("orders").Errorf("missing; add `orders:` with the shop's `database` and a `query`")
	case !identifier.MatchString(c.Name):
		return c.root.At("name").Errorf(identifierRemedy)
	case c.Horizon <= 0:
		return c.root.At("horizon").Errorf("must be longer than 0, such as 90d")
	case c.MinLinked < 0 || c.MinLinked > 100:
		return c.root.At("min_linked_percent").Errorf("use a percentage from 1 to 100, or 0 to turn the check off")
	case c.Fixes.MaxPerRun < 0:
		return c.root.At("fixes.max_per_run").Errorf("use a positive number, or 0 to send no fixes")
	}
	return nil
}

// A connection string taken for a path would start an empty store, in a file named after the password.
var connectionString = regexp.MustCompile(`://|=|:.*@`)

func (c *Config) storeURL() (secret.Value, error) {
	store := strings.TrimSpace(string(c.Store))
	if strings.HasPrefix(store, "postgres://") || strings.HasPrefix(store, "postgresql://") {
		return secret.Value(store), nil
	}
	path, explicit := strings.CutPrefix(store, "sqlite:")
	if explicit {
		path = strings.TrimPrefix(path, "//")
	}
	switch {
	case path == "" || path == ":memory:" || !explicit && connectionString.MatchString(path):
		return "", c.root.At("store").Errorf("use a URL that starts with postgres://, or the path of a SQLite file")
	case strings.HasPrefix(path, "~/"):
		return "", c.root.At("store").Errorf("~ is not expanded; write ${HOME} instead")
	}
	return secret.Value("sqlite:" + inFolder(c.Dir, path)), nil
}

func inFolder(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

// Locate gives a *sources.SettingError, raised while opening a section such as "providers.stripe", its file and line.
// Any other error, and nil, is returned as it is.
func (c *Config) Locate(section string, err error) error {
	setting, ok := errors.AsType[*sources.SettingError](err)
	if !ok {
		return err
	}
	return c.root.At(strings.Trim(section+"."+setting.Setting, ".")).Errorf("%s", setting.Remedy)
}

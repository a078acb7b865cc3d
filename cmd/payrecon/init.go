package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"payrecon/internal/database"
	"payrecon/internal/report"
	"payrecon/internal/secret"
	"payrecon/internal/setup"
	"payrecon/reconcile"
	"payrecon/sources/orders"
)

type initFlags struct {
	setup.Options
	setup.Places
	database string
	prompt   bool
}

func (a *app) initCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a configuration by looking at the shop's database",
		Long: "init knows Saleor, Medusa v2, Solidus and WooCommerce. For any other schema it proposes a query and marks what to check.\n" +
			"It only reads the database, writes no secret into the file and overwrites nothing.",
		Example: "  " + setup.DatabaseVariable + "=postgres://USER:PASSWORD@HOST/DATABASE payrecon init",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 { // Cobra would repeat it, password and all.
				return errors.New("init takes no argument; give the URL in " + setup.DatabaseVariable + " or with --database")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return a.initialise(cmd.Context(), f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.database, "database", "", "the shop's `URL`; or set "+setup.DatabaseVariable+", which keeps it out of the list of processes")
	flags.StringVar(&f.Table, "table", "", "the `TABLE` of orders, where several could be")
	flags.StringSliceVar(&f.Paid, "paid", nil, "the `STATUSES` of orders that are paid, as in shipped,delivered")
	flags.StringVar(&f.Currency, "currency", "", "the `CODE` of all orders, for a table that has none")
	flags.StringVar(&f.StripeURL, "stripe-url", "", "the `URL` of a stand-in for Stripe's API")
	_, isTerminal := terminalOf(a.stdin)
	flags.BoolVar(&f.prompt, "prompt", isTerminal, "ask about what is unclear; on by default at a terminal")
	return cmd
}

func (f *initFlags) check() error {
	if _, err := reconcile.ParseCurrency(f.Currency); f.Currency != "" && err != nil {
		return fmt.Errorf("--currency %q: %w", f.Currency, err)
	}
	if u, err := url.Parse(f.StripeURL); f.StripeURL != "" && (err != nil || u.Host == "" || u.User != nil || u.RawQuery != "") {
		return errors.New("--stripe-url: give a URL with no password and no query, as in http://127.0.0.1:12111")
	}
	return nil
}

func (a *app) initialise(ctx context.Context, f initFlags) error {
	if err := f.check(); err != nil {
		return usageError(err)
	}
	if _, err := os.Lstat(a.configPath); err == nil {
		return usageError(fmt.Errorf("%s exists, and init overwrites nothing; move it away, or name a new file with --config", a.configPath))
	}
	prompts := newPrompter(ctx, a.stdin, a.stderr, f.prompt)
	f.Ask = prompts.ask
	exported, _ := a.lookupEnv(setup.DatabaseVariable)
	location := cmp.Or(f.database, exported)
	if location == "" {
		location = prompts.askSecret("The shop's database, as postgres://USER:PASSWORD@HOST/DATABASE, mysql://… or sqlite:PATH (not shown)")
	}
	if location == "" {
		return usageError(errors.New("give the shop's database: set " + setup.DatabaseVariable + " to postgres://USER:PASSWORD@HOST/DATABASE, mysql://… or sqlite:PATH, or use --database"))
	}
	a.redact = secret.Redactor(secret.Value(location))
	if path, ok := strings.CutPrefix(strings.TrimSpace(location), "sqlite:"); ok {
		// The configuration may be in another folder, and an option may be a secret.
		path, _, _ = strings.Cut(path, "?")
		path, err := filepath.Abs(strings.TrimPrefix(path, "//"))
		if err != nil {
			return err
		}
		f.SQLite = "sqlite:" + path
	}

	draft, err := inspect(ctx, secret.Value(location), f.Options)
	if ctx.Err() != nil {
		return errors.New("interrupted; nothing was written")
	}
	if err != nil {
		return err
	}
	text, err := draft.Render(f.Places)
	if err != nil {
		return err
	}
	if err := createFile(a.configPath, text); err != nil {
		return err
	}
	return a.printDraft(draft, a.stepsAfterInit(draft, f.SQLite == "" && location != exported))
}

// inspect also has the database try the query.
func inspect(ctx context.Context, location secret.Value, options setup.Options) (*setup.Draft, error) {
	db, err := database.OpenReadOnly(location, "")
	if err != nil {
		return nil, usageError(fmt.Errorf("the shop's database: %w", err))
	}
	defer db.Close()
	draft, err := setup.Inspect(ctx, db, options)
	if database.Misconfigured(err) {
		return nil, usageError(fmt.Errorf("%w; check the database's URL", err))
	}
	if err != nil {
		return nil, err
	}
	shop, err := orders.Open(orders.Settings{Database: location, Query: draft.Query}, orders.Env{})
	if err != nil {
		return nil, err
	}
	defer shop.Close()
	if _, err := shop.Lookup(ctx, reconcile.Keys{}); err != nil {
		draft.Doubts = append(draft.Doubts, setup.Doubt{Setting: "orders.query", Text: "the database refuses it: " + err.Error()})
	}
	return draft, nil
}

func createFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return fmt.Errorf("%w; name another file with --config", err)
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

var plainPath = regexp.MustCompile(`^[\w./:-]+$`)

func (a *app) stepsAfterInit(draft *setup.Draft, exportDatabase bool) (steps []string) {
	if exportDatabase {
		steps = append(steps, "export "+setup.DatabaseVariable+"='THE URL THAT YOU GAVE'")
	}
	if key, _ := a.lookupEnv(setup.KeyVariable); key == "" {
		steps = append(steps, "export "+setup.KeyVariable+"='A RESTRICTED KEY (rk_…)'")
	}
	config := ""
	if fromEnv, _ := a.lookupEnv("PAYRECON_CONFIG"); a.configPath != cmp.Or(fromEnv, "payrecon.yaml") {
		config = a.configPath
		if !plainPath.MatchString(config) {
			config = "'" + strings.ReplaceAll(config, "'", `'\''`) + "'"
		}
		config = " --config " + config
	}
	steps = append(steps, "payrecon doctor"+config, "payrecon run --dry-run"+config)
	if draft.WordPress != nil && draft.WordPress.CancelMinutes > 0 {
		steps = append(steps, "payrecon serve"+config)
	}
	return steps
}

func (a *app) printDraft(draft *setup.Draft, steps []string) error {
	if a.format == formatJSON {
		return writeJSON(a.stdout, struct {
			File     string        `json:"file"`
			Platform string        `json:"platform"`
			Table    string        `json:"table"`
			Check    []setup.Doubt `json:"check"`
			Next     []string      `json:"next"`
		}{a.configPath, draft.Platform, draft.Table, append([]setup.Doubt{}, draft.Doubts...), steps})
	}
	text := fmt.Sprintf("Wrote %s for %s, with the orders in %q.\n", report.Plain(a.configPath), cmp.Or(draft.Platform, "a schema of your own"), draft.Table)
	if len(draft.Doubts) > 0 {
		text += "\nSettle these first. Each is marked CHECK in the file.\n"
	}
	for _, doubt := range draft.Doubts {
		text += fmt.Sprintf("  %s: %s\n", doubt.Setting, report.Plain(doubt.Text))
	}
	_, err := fmt.Fprintf(a.stdout, "%s\nNext:\n  %s\n", text, strings.Join(steps, "\n  "))
	return err
}

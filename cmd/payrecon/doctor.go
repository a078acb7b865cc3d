package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"payrecon/alerts"
	"payrecon/internal/api"
	"payrecon/internal/checkup"
	"payrecon/internal/config"
	"payrecon/internal/doctor"
	"payrecon/internal/report"
	"payrecon/internal/secret"
	"payrecon/internal/store"
	"payrecon/internal/web"
	"payrecon/reconcile"
	"payrecon/reconcile/engine"
	"payrecon/rules"
	"payrecon/sources"
	"payrecon/sources/orders"
)

func (a *app) doctorCommand() *cobra.Command {
	var capturedPath string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the configuration, credentials, query, indexes and webhooks",
		Long: "Prints one line for each check, and the remedy for each warning and failure. The exit code is 1 if a check failed.\n" +
			"It changes no order, payment or case, and posts nothing to Slack. Where webhook.url or fix.url is set, it posts up to two events there\n" +
			"for an order that cannot exist. The shop may log them, and WooCommerce shows the latest as its webhook status.",
		Example: "  payrecon doctor\n  payrecon doctor --captured qvard-webhook.txt",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			results, err := a.examine(cmd.Context(), capturedPath)
			if err = cmp.Or(err, cmd.Context().Err()); err != nil {
				return err
			}
			r := doctor.NewReport(results, a.redact)
			if a.format == formatJSON {
				err = writeJSON(a.stdout, r)
			} else {
				err = r.WriteText(a.stdout)
			}
			if err != nil || r.OK {
				return err
			}
			return fmt.Errorf("%s failed", report.Count(r.Counts[checkup.Failed], "check"))
		},
	}
	cmd.Flags().StringVar(&capturedPath, "captured", "", "confirm the layout of Qvard's signature from a real webhook, saved in a `FILE` with its headers")
	return cmd
}

// examine opens each component separately, so that it can report all the wrong settings. A run stops at the first.
func (a *app) examine(ctx context.Context, capturedPath string) ([]checkup.Result, error) {
	const configuration, ruleTable = checkup.Name("configuration"), checkup.Name("rules")
	c, err := config.Load(a.configPath, a.lookupEnv, providerTypes)
	if err != nil {
		return []checkup.Result{configuration.Error(err, doctor.CorrectSetting)}, nil
	}
	a.redact = secret.Redactor(c.Secrets()...)
	setup := doctor.Setup{Config: c, Now: a.now()}
	if setup.Captured, err = readCaptured(c, capturedPath); err != nil {
		return nil, usageError(fmt.Errorf("--captured: %w", err))
	}
	results := []checkup.Result{configuration.Pass("%s", c.Path)}

	j := &job{config: c, progress: newProgress(io.Discard), engine: &engine.Engine{Now: a.now, Log: a.logger()}}
	defer j.close()
	if j.table, err = rules.Load(c.Rules, c.ProviderNames()); err != nil {
		results = append(results, ruleTable.Error(err, "correct the file that `rules` names; docs/rules.md describes it"))
	} else {
		results = append(results, ruleTable.Pass("%s", report.Count(len(j.table.Rows()), "rule")))
	}

	memory := doctor.NoMemory
	if j.store, err = store.Open(c.Store, c.Name, j.engine.Log); err != nil {
		results = append(results, doctor.StoreCheck.Error(err, "correct `store`"))
	} else {
		j.closers = append(j.closers, j.store)
		result, readable := doctor.Store(ctx, c, j.store)
		results = append(results, result)
		if readable {
			memory = j.store.Memory
		}
	}
	j.openForDoctor(&setup, memory)
	return slices.Concat(results, a.examineServing(j, setup.Accounts), doctor.Examine(ctx, setup)), nil
}

// examineServing gives a result only for a section that `serve` or `cases` would refuse.
func (a *app) examineServing(j *job, accounts []doctor.Opened[reconcile.Account]) (results []checkup.Result) {
	refuses := func(name checkup.Name, err error) {
		if err != nil {
			results = append(results, name.Error(err, doctor.CorrectSetting))
		}
	}
	_, err := j.config.AcceptLimits()
	refuses("cases", err)
	_, err = web.NewGate(j.config.Serve, a.operator(""), a.now)
	if err == nil || onlyAPI(j.config.Serve, err) {
		_, err = api.NewTokens(j.config.Serve.Tokens)
	}
	refuses("serve", j.config.Locate("serve", err))
	if events := j.config.Events; events != nil {
		_, err = alerts.NewEventHook(*events, j.config.Name, a.now)
		refuses("events", j.config.Locate("", err))
	}
	// The inbox is built on the store and the providers, whose faults have their own lines.
	for _, account := range accounts {
		if account.Part.Provider == nil || j.store == nil {
			return results
		}
		j.engine.Accounts = append(j.engine.Accounts, account.Part)
	}
	refuses("inbox", j.openInbox())
	return results
}

func (j *job) openForDoctor(setup *doctor.Setup, memory func(string) reconcile.Memory) {
	c := j.config
	shop, err := orders.Open(c.Orders, j.shopEnv())
	setup.Shop.Part, setup.Shop.Err = shop, c.Locate("orders", err)
	if err == nil {
		j.closers = append(j.closers, shop)
	}
	setup.Subscribers.Err, setup.Books.Err = j.openSubscribers(), j.openBooks()
	setup.Subscribers.Part, setup.Books.Part = j.engine.Subscribers, j.engine.Books
	for _, p := range c.Providers {
		account, err := j.openAccount(p, memory)
		setup.Accounts = append(setup.Accounts, doctor.Opened[reconcile.Account]{Part: account, Err: c.Locate("providers."+p.Name, err)})
	}
	if c.Slack == nil {
		return
	}
	// Only the rule table can say which teams there are.
	setup.Slack.Part, err = alerts.NewSlack(*c.Slack, c.Location)
	if err == nil && j.table != nil {
		err = j.openSlack()
	}
	setup.Slack.Err = c.Locate("slack", err)
}

func readCaptured(c *config.Config, path string) (*sources.Notification, error) {
	if path == "" {
		return nil, nil
	}
	if !slices.ContainsFunc(c.Providers, func(p config.Provider) bool {
		_, confirms := p.Settings.(sources.Confirmer)
		return confirms
	}) {
		return nil, errors.New("only a provider of type qvard needs it, and none is configured")
	}
	return doctor.ReadCaptured(path)
}

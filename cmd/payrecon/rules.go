package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"payrecon/internal/config"
	"payrecon/internal/report"
	"payrecon/reconcile"
	"payrecon/rules"
)

func (a *app) rulesCommand() *cobra.Command {
	return group("rules", "Show and try the rule table", a.rulesListCommand(), a.rulesTestCommand())
}

// loadRules gives the default table where nothing is configured yet, so that anyone can read it.
func (a *app) loadRules(cmd *cobra.Command) (*rules.Table, error) {
	_, fromEnv := a.lookupEnv("PAYRECON_CONFIG")
	if _, err := os.Stat(a.configPath); errors.Is(err, fs.ErrNotExist) && !fromEnv && !cmd.Flags().Changed("config") {
		return rules.Load("", nil)
	}
	_, table, err := a.loadConfig()
	return table, err
}

func (a *app) rulesListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Print the rules in the order in which they are tried",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			table, err := a.loadRules(cmd)
			if err != nil {
				return err
			}
			if a.format == formatJSON {
				return writeJSON(a.stdout, table.Rows())
			}
			w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintln(w, "RULE\tACTION\tSEVERITY\tTEAMS\tFROM\tWHEN")
			for _, row := range table.Rows() {
				fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n", report.Plain(row.Name), row.Action, cmp.Or(string(row.Severity), "by kind"),
					report.Plain(cmp.Or(strings.Join(row.Teams, ", "), "by kind")), row.Origin, report.Plain(strings.Join(row.Conditions, "; ")))
			}
			return w.Flush()
		},
	}
}

func (a *app) rulesTestCommand() *cobra.Command {
	m := reconcile.Mismatch{Measured: true}
	var currency, against, candidate string
	cmd := &cobra.Command{
		Use:     "test",
		Short:   "Show which rule a sample finding hits, or which past cases a table would classify differently",
		Example: "  payrecon rules test --kind amount_mismatch --currency EUR --difference 0.01\n  payrecon rules test --against 30d --rules new-rules.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("against") {
				return a.tryRules(cmd.Context(), against, candidate)
			}
			if candidate != "" {
				return usageError(errors.New("--rules needs --against, as in: payrecon rules test --against 30d --rules new-rules.yaml"))
			}
			table, err := a.loadRules(cmd)
			if err != nil {
				return err
			}
			if !slices.Contains(reconcile.Kinds, m.Kind) {
				return usageError(fmt.Errorf("--kind %q: use one of %v, as in:%s", m.Kind, reconcile.Kinds, strings.Split(cmd.Example[1:], "\n")[0]))
			}
			if m.Currency, err = reconcile.ParseCurrency(currency); err != nil {
				return usageError(fmt.Errorf("--currency %q: %w", currency, err))
			}
			m.Difference = m.Difference.Abs()
			m.Method = strings.ToLower(m.Method)
			return a.printExplanation(table.Explain(m))
		},
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&m.Kind), "kind", "", "the finding's `KIND`, such as missed_completion")
	flags.StringVar(&m.Provider, "provider", "", "the provider's `NAME`")
	flags.StringVar(&currency, "currency", "EUR", "the currency's `CODE`")
	flags.StringVar(&m.Method, "method", "", "the payment `METHOD`, such as card")
	flags.Func("order-status", "the order's common `STATUS`", func(text string) error { return m.OrderStatus.UnmarshalText([]byte(text)) })
	flags.Func("payment-status", "the payment's common `STATUS`", func(text string) error { return m.PaymentStatus.UnmarshalText([]byte(text)) })
	flags.TextVar(&m.Difference, "difference", reconcile.Amount{}, "the `AMOUNT` at stake")
	flags.TextVar(&m.Amount, "amount", reconcile.Amount{}, "the order's `AMOUNT`")
	flags.Var((*config.Duration)(&m.Age), "age", "the time since the payment last changed, such as 3d")
	flags.StringVar(&against, "against", "", "try the table on the cases of past `RUNS`: last, a run's id, a day, a month, or a time such as 30d")
	flags.StringVar(&candidate, "rules", "", "with --against: the `FILE` to try in place of the configured one")
	for _, sample := range []string{"kind", "provider", "currency", "method", "order-status", "payment-status", "difference", "amount", "age"} {
		cmd.MarkFlagsMutuallyExclusive("against", sample)
	}
	return cmd
}

func (a *app) printExplanation(e rules.Explanation) error {
	if a.format == formatJSON {
		return writeJSON(a.stdout, e)
	}
	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "Rule %s (%s) decides: %s, %s, for %s.\n", report.Plain(e.Decision.Rule), e.Fired.Origin, e.Decision.Action,
		e.Decision.Severity, report.Plain(strings.Join(e.Decision.Teams, " and ")))
	// The default table has a row for every other kind, which would bury the rows that nearly matched.
	for _, row := range e.Skipped {
		if row.Origin != rules.DefaultOrigin || !strings.HasPrefix(row.Reason, "kind") {
			fmt.Fprintf(w, "  not %s\t%s\t%s\n", report.Plain(row.Name), row.Origin, report.Plain(row.Reason))
		}
	}
	return w.Flush()
}

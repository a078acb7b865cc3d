package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/user"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"payrecon/internal/desk"
	"payrecon/reconcile"
)

func (a *app) casesCommand() *cobra.Command {
	return group("cases", "List and work the cases",
		a.casesListCommand(), a.casesSearchCommand(), a.casesShowCommand(),
		a.casesLinkCommand(), a.casesUnlinkCommand(),
		a.changeCommand(desk.Note, "Add a note to the history", `C-1042 --text "Asked the customer"`),
		a.changeCommand(desk.Assign, "Give cases to a person", "C-1042 C-1043 --to finance@shop.example"),
		a.changeCommand(desk.Snooze, "Take cases off the to-do list for a time; no fix is sent meanwhile", `C-1042 --until 7d --reason "Refund is on its way"`),
		a.changeCommand(desk.Accept, "Accept a difference, until its amounts change", `C-1042 --reason "Goodwill discount"`),
		a.changeCommand(desk.Approve, "Let the next run send a withheld fix, if every guard allows it", `C-1042 --reason "Seen in the bank's panel"`),
		a.changeCommand(desk.Reopen, "Take back an acceptance, a snooze, a proposal or an approval", `C-1042 --reason "Wrong case"`),
	)
}

func (j *job) desk() (*desk.Desk, error) {
	limits, err := j.config.AcceptLimits()
	d := &desk.Desk{Store: j.store, Shop: j.engine.Shop, Limits: limits, Providers: map[string]bool{}, Zone: j.config.Location, Now: j.engine.Now}
	for _, row := range j.table.Rows() {
		for _, team := range row.Teams {
			d.Teams = append(d.Teams, strings.ToLower(team))
		}
	}
	d.Teams = slices.Compact(slices.Sorted(slices.Values(d.Teams)))
	d.Journal = j.config.Journal
	d.SignIn = j.config.Serve.OIDC != nil
	d.FixesWithoutOrder = map[string]bool{}
	for _, account := range j.engine.Accounts {
		d.Providers[account.Name] = account.Fixer != nil
		if _, isBank := account.Provider.(reconcile.Bank); isBank {
			d.Banks = append(d.Banks, account.Name)
		}
		if account.IsBank() || account.DueWithin > 0 {
			d.PaidLater = append(d.PaidLater, account.Name)
		}
		d.FixesWithoutOrder[account.Name] = account.FixesWithoutOrder()
	}
	return d, err
}

func (a *app) withDesk(ctx context.Context, work func(*desk.Desk) error) error {
	return a.withJob(ctx, func(j *job) error { return j.useDesk(work) })
}

func (j *job) useDesk(work func(*desk.Desk) error) error {
	j.progress.finish()
	d, err := j.desk()
	if err != nil {
		return usageError(err)
	}
	return asUsageError(work(d))
}

// asUsageError gives exit code 2 to a request that the desk refused as invalid or not found.
func asUsageError(err error) error {
	if refusal, ok := errors.AsType[*desk.Refusal](err); ok && (refusal.Cause == desk.Invalid || refusal.Cause == desk.NotFound) {
		return usageError(err)
	}
	return err
}

// operator is the person who runs the command. They get every role, since they hold the store's credentials anyway.
func (a *app) operator(named string) desk.Person {
	fromEnv, _ := a.lookupEnv("PAYRECON_USER")
	name := cmp.Or(named, fromEnv)
	if account, err := user.Current(); name == "" && err == nil {
		name = account.Username
		if name == reconcile.SystemActor || name == desk.Nobody {
			name += " (account)"
		}
	}
	return desk.Person{Name: cmp.Or(name, "operator"), Role: desk.Approver, OnCommandLine: true}
}

func (a *app) casesListCommand() *cobra.Command {
	var f desk.Filter
	var onlyIDs bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List cases, the worst first",
		Example: "  payrecon cases list --team finance --age 8-\n" +
			"  payrecon cases list --kind dispute --ids | xargs payrecon cases assign --to finance@shop.example",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withDesk(cmd.Context(), func(d *desk.Desk) error {
				listing, err := d.List(cmd.Context(), f)
				if err != nil {
					return err
				}
				last, err := d.LastRun(cmd.Context())
				if err != nil {
					return err
				}
				if last != nil && !last.CheckedAll() {
					defer fmt.Fprintln(a.stderr, "Cases may be missing, since not everything has been checked. `payrecon report` says what.")
				}
				if listing.More() {
					defer fmt.Fprintf(a.stderr, "There are more: add --page %d, or raise --limit.\n", f.Page+1)
				}
				if !onlyIDs {
					return a.printCases(d, listing)
				}
				var ids strings.Builder
				for _, c := range listing.Cases {
					fmt.Fprintln(&ids, desk.RefOf(c))
				}
				_, err = fmt.Fprint(a.stdout, ids.String())
				return err
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.View, "state", string(desk.ToDo), fmt.Sprintf("`STATE`: one of %v; todo is open and not snoozed", desk.Views))
	flags.StringVar(&f.Kind, "kind", "", "only this `KIND`, such as duplicate_charge")
	flags.StringVar(&f.Severity, "severity", "", fmt.Sprintf("only this `SEVERITY`: one of %v", reconcile.Severities))
	flags.StringVar(&f.Provider, "provider", "", "only the provider with this `NAME`")
	flags.StringVar(&f.Currency, "currency", "", "only the currency with this `CODE`")
	flags.StringVar(&f.Team, "team", "", "only the cases for this `TEAM`")
	flags.StringVar(&f.Assignee, "assignee", "", "only this `PERSON`'s cases, or nobody's")
	flags.StringVar(&f.Age, "age", "", "only cases that are this many `DAYS` old: 8-30, or 31- for 31 and more")
	flags.IntVar(&f.Page, "page", 1, "the page's `NUMBER`")
	flags.IntVar(&f.Size, "limit", desk.PageSize, "the `NUMBER` of cases on a page")
	flags.BoolVar(&onlyIDs, "ids", false, "print only the ids, to pass them to another command")
	return cmd
}

func (a *app) casesSearchCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "search ID | AMOUNT DATE",
		Short:   "Find cases in any state by order id, payment id, or amount and date",
		Long:    "Reads only the store. For an order that may have no case, use: payrecon order KEY",
		Example: "  payrecon cases search pi_3Nx7\n  payrecon cases search 49.90 EUR 2026-12-03",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withDesk(cmd.Context(), func(d *desk.Desk) error {
				query, err := d.ParseQuery(strings.Join(args, " "))
				if err != nil {
					return err
				}
				cases, err := d.Search(cmd.Context(), query)
				if err != nil {
					return err
				}
				if len(cases) >= desk.MaxMatches {
					defer fmt.Fprintln(a.stderr, "There may be more: these are the worst.")
				}
				return a.printCases(d, desk.Listing{Cases: cases, Total: len(cases)})
			})
		},
	}
}

func (a *app) casesShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show CASE",
		Short:   "Show a case with both sides and its history",
		Example: "  payrecon cases show C-1042",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withDesk(cmd.Context(), func(d *desk.Desk) error {
				ref, err := desk.ParseRef(args[0])
				if err != nil {
					return err
				}
				file, err := d.Show(cmd.Context(), ref.Number)
				if err != nil {
					return err
				}
				return a.printCase(d, file)
			})
		},
	}
}

func (a *app) changeCommand(verb desk.Verb, short, example string) *cobra.Command {
	change := desk.Change{Verb: verb}
	var by string
	cmd := &cobra.Command{
		Use:     string(verb) + " CASE...",
		Short:   short,
		Example: fmt.Sprintf("  payrecon cases %s %s", verb, example),
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withDesk(cmd.Context(), func(d *desk.Desk) error {
				change.Cases = args
				cases, err := d.Apply(cmd.Context(), a.operator(by), change)
				if err != nil {
					return err
				}
				return a.printCases(d, desk.Listing{Cases: cases, Total: len(cases)})
			})
		},
	}
	required := func(value *string, name, usage string) {
		cmd.Flags().StringVar(value, name, "", usage)
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	cmd.Flags().StringVar(&by, "by", "", "your `NAME` for the history; default PAYRECON_USER, or else your account's")
	switch verb {
	case desk.Note:
		required(&change.Reason, "text", "the note's `TEXT`")
	case desk.Assign:
		required(&change.To, "to", "the `PERSON`, or nobody")
		cmd.Flags().StringVar(&change.Reason, "reason", "", "why, as `TEXT` for the history")
	case desk.Snooze:
		required(&change.Until, "until", "a `DATE` such as 2026-12-20, or a time from now such as 7d")
		fallthrough
	default:
		required(&change.Reason, "reason", "why, as `TEXT` for the history")
	}
	return cmd
}

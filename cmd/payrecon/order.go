package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"payrecon/internal/report"
	"payrecon/reconcile"
)

func (a *app) orderCommand() *cobra.Command {
	var fix, buyer bool
	cmd := &cobra.Command{
		Use:   "order KEY",
		Short: "Check one order: was the customer charged, is it safe to ship, who acts next",
		Long: "KEY is an order id or any payment id, of any age, as the customer quotes it; an amount and a date; or the buyer's\n" +
			"e-mail address or name. Nothing changes unless you give --fix, which takes only an exact id.\n" +
			"The exit code is 1 when the order could not be checked, and 2 when KEY was not understood.",
		Example: "  payrecon order 1042\n  payrecon order 14.90 29 Dec 2026\n  payrecon order pi_3Nx7 --fix",
		Args: func(_ *cobra.Command, args []string) error {
			if strings.TrimSpace(strings.Join(args, "")) == "" || fix && len(args) > 1 {
				return errors.New("give one order id or payment id, as in: payrecon order 1042")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			a.readOnly = !fix
			return a.withJob(cmd.Context(), func(j *job) error {
				inquiry, err := j.lookUpOrder(cmd.Context(), strings.Join(args, " "), fix)
				if err == nil && buyer {
					err = j.engine.WithBuyers(cmd.Context(), inquiry)
				}
				j.progress.finish()
				if err != nil {
					return err
				}
				write := report.InquiryText
				if a.format == formatJSON {
					write = report.InquiryJSON
				}
				if err := errors.Join(write(a.stdout, inquiry, j.config.Location), incomplete(&inquiry.Report)); err != nil || inquiry.Checked() {
					return err
				}
				if inquiry.Unclear != "" {
					return usageError(errors.New("the key was not understood"))
				}
				return errors.New("the order could not be checked")
			})
		},
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "send the fix for a missed completion, if every guard allows it")
	cmd.Flags().BoolVar(&buyer, "buyer", false, "also show the email, name and url that orders.query returns")
	return cmd
}

// lookUpOrder answers `payrecon order`. With fix, it takes only an exact id.
func (j *job) lookUpOrder(ctx context.Context, typed string, fix bool) (*reconcile.Inquiry, error) {
	if !fix {
		return j.engine.Ask(ctx, typed)
	}
	inquiry, err := j.engine.LookUp(ctx, strings.TrimSpace(typed), true)
	if err == nil && !inquiry.Found && inquiry.Complete() {
		inquiry.Unclear = "Nothing has exactly this id, and --fix takes no other form. Ask without --fix to find the id."
	}
	return inquiry, err
}

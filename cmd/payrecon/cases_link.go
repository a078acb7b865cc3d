package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"payrecon/internal/desk"
	"payrecon/internal/report"
)

func (a *app) casesLinkCommand() *cobra.Command {
	var request desk.Linking
	cmd := a.linkingCommand(&request, (*desk.Desk).Link)
	cmd.Use = "link CASE ORDER..."
	cmd.Short = "Join a case's payment to the orders that it is for"
	cmd.Long = cmd.Short + ".\nIn the case of a payout, name the bank's line instead of an order."
	cmd.Example = `  payrecon cases link C-1042 ORD-7731 ORD-7732 --reason "The buyer confirmed it by phone"`
	cmd.Args = cobra.MinimumNArgs(2)
	cmd.Flags().StringVar(&request.Payment, "payment", "", "the payment's `ID`, if the case has several")
	return cmd
}

func (a *app) casesUnlinkCommand() *cobra.Command {
	cmd := a.linkingCommand(&desk.Linking{}, (*desk.Desk).Unlink)
	cmd.Use = "unlink CASE"
	cmd.Short = "Undo the link that was made in a case"
	cmd.Example = `  payrecon cases unlink C-1042 --reason "It was another buyer's"`
	cmd.Args = cobra.ExactArgs(1)
	return cmd
}

func (a *app) linkingCommand(request *desk.Linking, change func(*desk.Desk, context.Context, desk.Person, desk.Linking) (string, error)) *cobra.Command {
	var by string
	cmd := &cobra.Command{RunE: func(cmd *cobra.Command, args []string) error {
		return a.withDesk(cmd.Context(), func(d *desk.Desk) error {
			request.Case = args[0]
			request.Targets = args[1:]
			done, err := change(d, cmd.Context(), a.operator(by), *request)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(a.stdout, report.Plain(done), "The next run brings the cases up to date.")
			return err
		})
	}}
	cmd.Flags().StringVar(&by, "by", "", "your `NAME` for the history; default PAYRECON_USER, or else your account's")
	cmd.Flags().StringVar(&request.Reason, "reason", "", "why, as `TEXT` for the history")
	cobra.CheckErr(cmd.MarkFlagRequired("reason"))
	return cmd
}

package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"payrecon/internal/sandbox/demo"
)

func (a *app) demoCommand() *cobra.Command {
	var serve bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the whole job against a built-in shop, providers and Slack",
		Long:  "Needs no set-up, talks only to servers of its own on loopback, and leaves nothing behind.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := os.MkdirTemp("", "payrecon-demo-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
			if serve {
				return a.serveDemo(cmd.Context(), dir)
			}
			world, err := demo.Start(cmd.Context(), dir, a.now)
			if err != nil {
				return fmt.Errorf("set up the demo: %w", err)
			}
			defer world.Close()

			if err := world.CatchUp(cmd.Context(), a.now()); err != nil {
				return err
			}
			a.configPath = world.ConfigPath
			fmt.Fprintf(a.stderr, "%s\n\n", world.Introduction)
			if err := a.run(cmd.Context(), runFlags{}); err != nil || a.format == formatJSON {
				return err
			}
			_, err = fmt.Fprintf(a.stdout, "\nWhat Slack received\n\n%s\n", world.SlackMessage())
			return err
		},
	}
	cmd.Flags().BoolVar(&serve, "serve", false, "serve the review pages on a month of history, until interrupted")
	return cmd
}

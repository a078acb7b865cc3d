package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"payrecon/internal/report"
	"payrecon/reconcile"
)

// The exit codes are an interface: Kubernetes runs a job again on anything but 0.
const (
	exitComplete   = 0
	exitIncomplete = 1
	exitUsage      = 2
	exitFindings   = 3
)

// app is one invocation: what it gets from the process, and the flags that every command has.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	lookupEnv      func(string) (string, bool)
	now            func() time.Time

	configPath string
	format     format
	redact     func(string) string
	// readOnly is set by a command that stores nothing.
	readOnly bool
	// crash is set when the command has crashed in another process, and is only to be reported.
	crash *crash
}

// exitError gives an error its exit code. Any other error of a command is a failure.
type exitError struct {
	code int
	error
}

func (e exitError) Unwrap() error { return e.error }

func usageError(err error) error { return exitError{exitUsage, err} }

func (a *app) main(ctx context.Context, args []string) int {
	a.redact = func(text string) string { return text }
	started := false
	root := &cobra.Command{
		Use:   "payrecon",
		Short: "Find the orders whose money disagrees with their payment providers",
		Long: "payrecon compares a shop's orders with its providers' payments, repairs missed completions and reports the rest.\n" +
			"To see it work with no set-up, run: payrecon demo\n\n" +
			"Exit codes: 0 complete, 1 incomplete or failed, 2 bad usage or configuration, 3 findings (only with --fail-on).",
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			started = err == nil
			if started && a.crash != nil {
				return a.reportCrash(cmd)
			}
			return err
		},
	}
	fromEnv, _ := a.lookupEnv("PAYRECON_CONFIG")
	root.PersistentFlags().StringVar(&a.configPath, "config", cmp.Or(fromEnv, "payrecon.yaml"), "the configuration `FILE`; or set PAYRECON_CONFIG")
	a.format = formatText
	root.PersistentFlags().Var(&a.format, "format", "text or json")
	// It fails only for a flag that does not exist.
	_ = root.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{string(formatText), string(formatJSON)}, cobra.ShellCompDirectiveNoFileComp))
	root.AddCommand(
		a.demoCommand(),
		a.initCommand(),
		a.doctorCommand(),
		a.inspectCommand(),
		a.runCommand(),
		a.orderCommand(),
		a.casesCommand(),
		a.reportCommand(),
		a.closeCommand(),
		a.journalCommand(),
		a.rulesCommand(),
		a.inboxCommand(),
		a.serveCommand(),
		a.versionCommand(),
	)
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitComplete
	case !started:
		fmt.Fprintf(a.stderr, "payrecon: %v\nSee: %s --help\n", err, cmd.CommandPath())
		return exitUsage
	}
	fmt.Fprintln(a.stderr, "payrecon:", report.Plain(a.redact(err.Error())))
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	if _, ok := errors.AsType[*reconcile.SetupError](err); ok {
		return exitUsage
	}
	return exitIncomplete
}

// group is a command that only holds others. Cobra alone would answer an unknown one with help and exit 0.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

type format string

const (
	formatText format = "text"
	formatJSON format = "json"
)

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "FORMAT" }

func (f *format) Set(text string) error {
	*f = format(text)
	if *f != formatText && *f != formatJSON {
		return errors.New("use text or json")
	}
	return nil
}

func writeJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

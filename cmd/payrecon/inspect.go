package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"payrecon/internal/report"
	"payrecon/internal/strictyaml"
	"payrecon/sources"
	"payrecon/sources/statement"
)

// inspection is what inspect prints.
type inspection struct {
	File string `json:"file"`
	*statement.Inspection
	// Balanced says whether the file's balances agree with its rows. It is null where the file cannot tell.
	Balanced *bool `json:"balanced"`
	// bankCounts is nil for a provider's export.
	*bankCounts
	// Entry is the YAML to paste into the configuration.
	Entry string `json:"entry"`
}

func (a *app) inspectCommand() *cobra.Command {
	var assignments []string
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Say what an exported file is, and how it would be read",
		Long: "inspect reads an export without any configuration. It shows the file's kind, columns, period, sums and skipped rows,\n" +
			"and the provider entry that reads it. Of a bank's statement it says whether the balances agree with the lines.\n" +
			"It exits 1 if the file cannot be read.",
		Example: "  payrecon inspect Download.csv\n  payrecon inspect export.csv --set date_order=day_first --set columns.order_id=Reference",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			given, err := parseAssignments(assignments)
			if err != nil {
				return usageError(err)
			}
			file, err := fileAt(args[0])
			if err != nil {
				return err
			}
			inspect := inspectExport
			if isBankFile(cmd.Context(), file, given) {
				inspect = inspectBankFile
			}
			result, err := inspect(cmd.Context(), file, given)
			if _, bad := errors.AsType[*sources.SettingError](err); bad {
				return usageError(fmt.Errorf("--set %w", err))
			} else if err != nil {
				return withSetHint(err)
			}
			maps.Copy(result.Settings, given)
			result.File = args[0]
			if result.Entry, err = result.providerEntry(); err != nil {
				return err
			}
			if a.format == formatJSON {
				return writeJSON(a.stdout, result)
			}
			return result.write(a.stdout)
		},
	}
	cmd.Flags().StringArrayVar(&assignments, "set", nil, "a setting of the provider as `KEY=VALUE`, such as timezone=Europe/Paris")
	return cmd
}

func inspectExport(ctx context.Context, file statement.File, given map[string]string) (*inspection, error) {
	settings := statement.Settings{Layout: "auto"}
	if err := decodeAssignments(given, &settings); err != nil {
		return nil, usageError(err)
	}
	found, err := statement.Inspect(ctx, file, settings)
	if err != nil {
		return nil, err
	}
	if given["type"] == "" && found.Settings["columns.amount"] != "" {
		found.Notes = append(found.Notes, "that this is a provider's export is a guess too; for a bank's file, add --set type=bank")
	}
	return &inspection{Inspection: found}, nil
}

func withSetHint(err error) error {
	if strings.Contains(err.Error(), "; set ") {
		return fmt.Errorf("%w (here: --set KEY=VALUE)", err)
	}
	return err
}

func fileAt(path string) (statement.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return statement.File{}, err
	}
	if !info.Mode().IsRegular() {
		return statement.File{}, fmt.Errorf("%s is not a file; name one export", path)
	}
	open := func() (io.ReadCloser, error) { return os.Open(path) }
	return statement.File{Name: filepath.Base(path), Size: info.Size(), SavedAt: info.ModTime(), Open: open}, nil
}

func parseAssignments(assignments []string) (map[string]string, error) {
	given := map[string]string{}
	for _, assignment := range assignments {
		key, value, ok := strings.Cut(assignment, "=")
		if !ok {
			return nil, fmt.Errorf("--set %s: write KEY=VALUE, such as date_order=day_first", assignment)
		}
		given[key] = value
	}
	return given, nil
}

// decodeAssignments reads the settings as the configuration's would be.
func decodeAssignments(given map[string]string, settings sources.Settings) error {
	text, err := yaml.Marshal(newEntry(given))
	if err != nil {
		return err
	}
	node, err := strictyaml.Parse("--set", text, func(string) (string, bool) { return "", false })
	if err != nil {
		return err
	}
	return node.Decode(settings)
}

// entry is a provider of statements, as it is written in the configuration.
type entry struct {
	Type     string            `yaml:"type"`
	Path     string            `yaml:"path,omitempty"`
	Others   map[string]string `yaml:",inline"`
	Columns  map[string]string `yaml:"columns,omitempty"`
	Statuses map[string]string `yaml:"statuses,omitempty"`
	Types    map[string]string `yaml:"types,omitempty"`
}

// newEntry takes settings by keys such as timezone and columns.amount.
func newEntry(settings map[string]string) entry {
	e := entry{"statement", "", map[string]string{}, map[string]string{}, map[string]string{}, map[string]string{}}
	sections := map[string]map[string]string{"columns": e.Columns, "statuses": e.Statuses, "types": e.Types}
	for key, value := range settings {
		if section, name, _ := strings.Cut(key, "."); sections[section] != nil {
			sections[section][name] = value
		} else if key != "type" && key != "path" {
			e.Others[key] = value
		}
	}
	return e
}

func (i *inspection) providerEntry() (string, error) {
	// The configuration may lie in another folder.
	path, err := filepath.Abs(i.File)
	if err != nil {
		return "", err
	}
	settings := maps.Clone(i.Settings)
	if code, needed := settings["currency"]; needed && code == "" {
		settings["currency"] = "FILL_IN"
	}
	e := newEntry(settings)
	e.Path = path
	name := "bank"
	if i.bankCounts != nil {
		e.Type = "bank"
	} else {
		e.Others["layout"] = i.Format
		name, _, _ = strings.Cut(i.Format, "_")
	}
	if name == "generic" {
		name = "statements"
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err = encoder.Encode(map[string]map[string]entry{"providers": {name: e}})
	return text.String(), err
}

func (i *inspection) write(out io.Writer) error {
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	line := func(cells ...string) {
		for n, cell := range cells {
			cells[n] = report.Plain(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	if i.bankCounts != nil {
		i.describeBankFile(line)
	} else {
		i.describeExport(line)
	}
	writeCounts(line, "Rows that belong to no payment:", i.Skipped)
	writeCounts(line, "Records that would become invalid_record cases:", i.Invalid)
	for _, note := range i.Notes {
		line()
		line("Note: " + note + ".")
	}
	line()
	line("To read it, add this to payrecon.yaml. A glob in path, such as exports/*.csv, takes in later files.")
	line()
	for entryLine := range strings.Lines(i.Entry) {
		line(strings.TrimSuffix(entryLine, "\n"))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := out.Write(text.Bytes())
	return err
}

func (i *inspection) describeExport(line func(...string)) {
	line(fmt.Sprintf("%s is %s (layout %s).", i.File, i.Title, i.Format))
	line(fmt.Sprintf("Rows: %d. Payments: %d. Payouts: %d.", i.Rows, i.Payments, i.Payouts))
	if !i.From.IsZero() {
		const layout = "2006-01-02 15:04 MST"
		line(fmt.Sprintf("Period: %s to %s.", i.From.Format(layout), i.To.Format(layout)))
	}
	i.writeColumns(line)
	line()
	line("Currency", "Credits", "Debits", "Captured", "Refunded", "Fees", "Paid out")
	for _, t := range i.Totals {
		money := t.Format
		line(cmp.Or(string(t.Currency), "unknown"), money(t.Credits), money(t.Debits), money(t.Captured), money(t.Refunded), money(t.Fees), money(t.PaidOut))
	}
}

func (i *inspection) writeColumns(line func(...string)) {
	line()
	line("Field", "Column")
	for _, field := range slices.Sorted(maps.Keys(i.Columns)) {
		line(field, i.Columns[field])
	}
	if len(i.Unread) > 0 {
		line()
		line(`Columns that are not read: "` + strings.Join(i.Unread, `", "`) + `".`)
	}
}

func writeCounts(line func(...string), heading string, counts []statement.Count) {
	const maxShown = 20
	if len(counts) == 0 {
		return
	}
	line()
	line(heading)
	for _, c := range counts[:min(len(counts), maxShown)] {
		line(fmt.Sprintf("  %d", c.Count), c.What)
	}
	if len(counts) > maxShown {
		line(fmt.Sprintf("  and %d more kinds", len(counts)-maxShown))
	}
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"payrecon/sources/bank"
	"payrecon/sources/statement"
)

// bankCounts is what inspect tells only of a bank's file.
type bankCounts struct {
	Statements int `json:"statements"`
	Pending    int `json:"pending"`
	Reversals  int `json:"reversals"`
}

// isBankFile follows --set type if it is given. Otherwise a table that has a provider's layout is taken for that provider's export.
func isBankFile(ctx context.Context, file statement.File, given map[string]string) bool {
	if given["type"] != "" {
		return given["type"] == "bank"
	}
	var asBank bank.Settings
	asExport := statement.Settings{Layout: "auto"}
	if decodeAssignments(given, &asBank) != nil || decodeAssignments(given, &asExport) != nil {
		// One of the readers does not know a setting. Decide without the settings; the chosen reader reports the error if it is its own.
		return bank.Recognize(&file, &bank.Settings{}) == bank.Certain
	}
	likeness := bank.Recognize(&file, &asBank)
	switch {
	case likeness == bank.Certain || likeness == bank.Unlike:
		return likeness == bank.Certain
	case statement.FitsLayout(ctx, file, asExport):
		return false
	case likeness == bank.Likely:
		return true
	case statement.HasHeadersOfExport(ctx, file, asExport):
		return false
	}
	guessed, err := statement.Inspect(ctx, file, asExport)
	return err != nil || guessed.Payments == 0
}

func inspectBankFile(ctx context.Context, file statement.File, given map[string]string) (*inspection, error) {
	var settings bank.Settings
	if err := decodeAssignments(given, &settings); err != nil {
		return nil, usageError(err)
	}
	found, err := bank.Inspect(ctx, file, settings)
	if err != nil {
		return nil, err
	}
	if given["type"] == "" && len(found.Columns) > 0 {
		found.Notes = append(found.Notes, "that this is a bank's file is a guess from its headers; for a provider's export, add --set type=statement")
	}
	return &inspection{Inspection: &found.Inspection, Balanced: found.Balanced, bankCounts: &bankCounts{found.Statements, found.Pending, found.Reversals}}, nil
}

func (i *inspection) describeBankFile(line func(...string)) {
	line(fmt.Sprintf("%s is %s (%s).", i.File, i.Title, i.Format))
	line(fmt.Sprintf("Statements: %d. Lines: %d. Pending: %d. Reversals: %d.", i.Statements, i.Rows, i.Pending, i.Reversals))
	if !i.From.IsZero() {
		line(fmt.Sprintf("Booked: %s to %s.", i.From.Format(time.DateOnly), i.To.Format(time.DateOnly)))
	}
	switch {
	case i.Balanced == nil:
		line("Balanced: the file cannot tell, without an opening and a closing balance.")
	case *i.Balanced:
		line("Balanced: yes.")
	default:
		line("Balanced: no.")
	}
	if len(i.Columns) > 0 {
		i.writeColumns(line)
	}
	line()
	line("Currency", "Credits", "Debits")
	for _, t := range i.Totals {
		line(cmp.Or(string(t.Currency), "unknown"), t.Format(t.Credits), t.Format(t.Debits))
	}
}

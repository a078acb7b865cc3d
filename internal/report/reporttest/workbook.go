package reporttest

import (
	"bytes"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// Sheets reads a workbook: for each sheet, a line for each row, with the cells' unformatted values between bars.
func Sheets(t *testing.T, workbook []byte) map[string]string {
	t.Helper()
	f, err := excelize.OpenReader(bytes.NewReader(workbook))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	sheets := map[string]string{}
	for _, name := range f.GetSheetList() {
		rows, err := f.GetRows(name, excelize.Options{RawCellValue: true})
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range rows {
			sheets[name] += strings.Join(row, "|") + "\n"
		}
	}
	return sheets
}

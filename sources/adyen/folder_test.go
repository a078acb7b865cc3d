package adyen

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/sourcetest"
)

var allTime = reconcile.ListRequest{Window: reconcile.Window{From: time.Unix(0, 0), To: noon}}

func fixture(name string) []byte { return must(os.ReadFile(filepath.Join("testdata", name))) }

func sample(t *testing.T, name string) string {
	if os.Getenv("PAYRECON_SAMPLES") == "" {
		t.Skip("PAYRECON_SAMPLES is not set")
	}
	return filepath.Join(os.Getenv("PAYRECON_SAMPLES"), "adyen", name)
}

func openFolder(path string) *folder {
	return must((&Settings{Path: path}).Open(sources.Env{Now: func() time.Time { return noon }, Memory: &sourcetest.Memory{}})).(*folder)
}

func same(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func readings(t *testing.T, path string) (lines []string) {
	for _, batch := range must(openFolder(path).List(t.Context(), allTime)).Payments {
		for p := range batch.All {
			line := fmt.Sprintf("%s %s/%s %s %s %s-%s=%s%s", p.ID, p.OrderRef, p.CustomerID, p.Status, p.Currency, p.Captured, p.Refunded, p.Net(), p.Invalid)
			if p.Fragment {
				line += " fragment"
			}
			lines = append(lines, line)
		}
	}
	return slices.Sorted(slices.Values(lines))
}

func TestBothReportsMakeOnePayment(t *testing.T) {
	same(t, readings(t, "testdata/*.csv"),
		"QFA0000000000001 1001.0/ partially_refunded EUR 1250-30=1220",
		"QFA0000000000002 1002/ disputed USD 50-0=0",
		"QFA0000000000003 1003/c3 created EUR 0-0=0",
		"QFA0000000000004 1004/c4 failed EUR 0-0=0",
		"QFA0000000000005 1005/c5 authorized JPY 0-0=0",
		"QFA0000000000006 1006/c6 failed EUR 0-0=0")
}

func TestPublicSamples(t *testing.T) {
	for name, want := range map[string]string{
		"payments_accounting_report_nyce.csv":             "DASD76ASD7ASD4AS 191638898.1/ succeeded USD 10.4-0=10.4",
		"settlement_detail_report_donation_reordered.csv": "5364893193133131 33992337.0/ succeeded USD 1-0=1",
		"settlement_detail_report_refund.csv":             "4522268860022701 92598312.0/ refunded USD 0-1=-1 fragment",
		"settlement_detail_report_chargeback.csv":         "4555568860022701 92598318.0/ disputed USD 0-0=-1 fragment",
	} {
		same(t, readings(t, sample(t, name)), want)
	}
}

func TestAStaleFolderLacksReports(t *testing.T) {
	listing := must(openFolder("testdata/*.csv").List(t.Context(), reconcile.ListRequest{Window: reconcile.Window{From: noon.Add(-time.Hour), To: noon}, Resume: true}))
	says(t, errors.New(strings.Join(listing.Lacking, "\n")), "files have stopped arriving: no statement covers the time after 2026-10-20")
}

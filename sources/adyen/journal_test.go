package adyen

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each story follows a payment of EUR 80.00 that was sent for settlement under the reference C.
// A step is an hour after the last, and is "accounting TYPE REFERENCE CAPTURED" or "settlement TYPE REFERENCE DEBIT,CREDIT".
func TestLaterRowsOfAPayment(t *testing.T) {
	const paid, refunded, failed = "succeeded EUR 80-0=80", "partially_refunded EUR 80-30=50", "failed EUR 0-0=0"
	for name, c := range map[string]struct{ story, want string }{
		"a failed capture is sent again": {"accounting CaptureFailed C -80; accounting SentForSettle C 80; accounting Settled C -80", paid},
		"and fails again":                {"accounting CaptureFailed C -80; accounting SentForSettle C 80; accounting CaptureFailed C -80", failed},
		"money comes after its reversal": {
			"settlement Settled C ,80; accounting SettledReversed C 80; settlement SettledReversed C 80,; accounting Settled C -80; settlement Settled C ,80", paid,
		},
		"a reversal in both reports": {"settlement Settled C ,80; settlement SettledReversed C 80,; accounting SettledReversed C 80", failed},
		"a failed refund is sent again": {
			"accounting SentForRefund R -30; accounting RefundFailed R 30; accounting SentForRefund R -30; accounting Refunded R 30", refunded,
		},
		"a refund does not clear":               {"accounting SentForRefund R -30; settlement Refunded R 30,; settlement RefundNotCleared R ,30", paid},
		"a reversal moves only what is payable": {"accounting Settled C -80; accounting SettledReversed C 0.00", failed},
		"a refund comes back blank":             {"accounting SentForRefund R -30; accounting Refunded R 30; accounting RefundedReversed R ", paid},
		"a reversal of nothing known": {
			"accounting SettledReversed X 0.00", paid + "capture_reversal of 0: no file holds what it reverses",
		},
		"a refund is authorised first": {"accounting RefundAuthorised R 0.00; accounting SentForRefund R -30", refunded},
		"installments": {
			"accounting SettledInInstallments C -80; accounting OpenInstallment C ; accounting SettledInstallment C ; settlement SettledInstallment C ,40; " +
				"accounting SentForRefund R -30; accounting RefundedInInstallments R 30; settlement RefundedInstallment R 15,", refunded,
		},
		"a chargeback is booked after its creation": {"settlement Chargeback D 80,; accounting Chargeback D ", "disputed EUR 80-0=0"},
		"and then reversed": {
			"settlement Chargeback D 80,; accounting Chargeback D ; settlement ChargebackReversed E ,80; accounting ChargebackReversed E ", paid,
		},
	} {
		t.Run(name, func(t *testing.T) {
			const start = "Psp Reference,Merchant Reference,TimeZone,"
			reports := map[string]string{
				"accounting": start + "Payment Currency,Booking Date,Record Type,Modification Psp Reference,Received (PC),Authorised (PC),Captured (PC)\n",
				"settlement": start + "Gross Currency,Creation Date,Type,Modification Reference,Gross Debit (GC),Gross Credit (GC)\n",
			}
			for hour, step := range strings.Split("accounting SentForSettle C 80; "+c.story, "; ") {
				cells := strings.Split(step, " ")
				if cells[0] == "accounting" {
					cells[3] = ",," + cells[3]
				}
				reports[cells[0]] += fmt.Sprintf("P,7,CEST,EUR,2026-10-20 %02d:00:00,%s\n", hour, strings.Join(cells[1:], ","))
			}
			dir := t.TempDir()
			for name, content := range reports {
				if err := os.WriteFile(filepath.Join(dir, name+".csv"), []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			path := filepath.Join(dir, "*")
			same(t, readings(t, path), "P 7/ "+c.want)
			for _, batch := range must(openFolder(path).List(t.Context(), allTime)).Payments {
				for p := range batch.All {
					if len(p.Disputes) > 1 {
						t.Errorf("one chargeback is read as %+v", p.Disputes)
					}
				}
			}
		})
	}
}

package statement

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// journal tells of a movement in several rows that share its id. A reversal of 0 does not state its amount.
var journal = &Layout{
	Columns:  map[Field][]string{PaymentID: {"Id"}, Type: {"Type"}, MovementID: {"Ref"}, Amount: {"Sum"}, CreatedAt: {"When"}},
	Required: []Field{PaymentID, Type, MovementID, Amount, CreatedAt},
	Types: map[string]Rule{
		"capture": {Effect: Capture}, "uncapture": {Effect: CaptureReversal}, "refund": {Effect: Refund}, "unrefund": {Effect: RefundReversal},
		"hold": {Effect: Hold}, "chargeback": {Effect: Chargeback}, "unchargeback": {Effect: ChargebackReversal},
	},
}

// journalRows dates each "type,ref,sum" a day after the last.
func journalRows(steps ...string) (rows []string) {
	for i, step := range steps {
		rows = append(rows, fmt.Sprintf("p,%s,%s\n", step, at("2026-03-01 10:00").AddDate(0, 0, i).Format(time.DateTime)))
	}
	return rows
}

func readJournal(t *testing.T, exports ...[]string) string {
	files := filesOf()
	for i, rows := range exports {
		save(files, fmt.Sprint(i, ".csv"), "Id,Type,Ref,Sum,When\n"+strings.Join(rows, ""))
	}
	return reading(t, open(t, files, "currency: EUR", journal))
}

// drawAttempts tells of a movement that is reversed and sent again a few times, and returns what stands of it.
func drawAttempts(r *rapid.T, kind, ref string, sum int) (steps []string, standing int) {
	for range rapid.IntRange(1, 3).Draw(r, "attempts") {
		steps = append(steps, slices.Repeat([]string{fmt.Sprintf("%s,%s,%d", kind, ref, sum)}, rapid.IntRange(1, 2).Draw(r, "rows"))...)
		if rapid.Bool().Draw(r, "stands") {
			return steps, standing + sum
		}
		back, forms := sum, [][]int{{sum}, {0}, {0, sum}, {sum, 0}}
		if kind == "capture" && rapid.Bool().Draw(r, "in part") {
			back, forms = 5, [][]int{{5}, {0, 5}, {5, 0}}
		}
		for _, stated := range rapid.SampledFrom(forms).Draw(r, "reversal") {
			steps = append(steps, fmt.Sprintf("un%s,%s,%d", kind, ref, stated))
		}
		standing += sum - back
	}
	return steps, standing
}

func TestAnySplitOfALedgerGivesTheSamePayment(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		steps, captured := drawAttempts(r, "capture", "C", 100)
		refunded := 0
		for _, ref := range []string{"R", "S"} {
			more, standing := drawAttempts(r, "refund", ref, 10)
			steps, refunded = append(steps, more...), refunded+standing
		}
		dispute := rapid.Permutation([]string{"hold,D,0", "chargeback,D,20"}).Draw(r, "dispute")
		rows := journalRows(append(steps, append(dispute, "unchargeback,E,20")[:rapid.IntRange(0, 3).Draw(r, "stage")]...)...)
		whole := readJournal(t, rows)
		if !strings.Contains(whole, fmt.Sprintf("/%d/%d ", captured, refunded)) || strings.Count(whole, ", dispute") > 1 {
			r.Fatalf("captured %d and refunded %d, but %q reads as %s", captured, refunded, rows, whole)
		}
		exports := make([][]string, 3)
		for _, row := range rapid.Permutation(rows).Draw(r, "order") {
			for _, i := range rapid.SliceOfNDistinct(rapid.IntRange(0, 2), 1, 3, rapid.ID).Draw(r, "files") {
				exports[i] = append(exports[i], row)
			}
		}
		if split := readJournal(t, exports...); split != whole {
			r.Fatalf("%q read as\n%s\nand in one file as\n%s", exports, split, whole)
		}
	})
}

func TestAReversalFailsTheRefundThatItNames(t *testing.T) {
	equal(t, readJournal(t, journalRows("capture,C,100", "refund,R,10", "refund,S,10", "unrefund,S,10")),
		"p  partially_refunded EUR 100/100/10 2026-03-01T10:00:00 changed 2026-03-04T10:00:00, refund succeeded 10 03-02, refund failed 10 03-03")
}

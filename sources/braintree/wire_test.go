package braintree

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"payrecon/reconcile"
)

// The fake returns whole nodes, so it would not notice a field that is read but never asked for.
func TestEveryDecodedFieldIsSelected(t *testing.T) {
	selected := regexp.MustCompile(`\w+`).FindAllString(paymentSelection+paymentFragments+disputeSelection+disbursedSelection, -1)
	visited := map[reflect.Type]bool{}
	var check func(reflect.Type)
	check = func(kind reflect.Type) {
		for kind.Kind() == reflect.Slice || kind.Kind() == reflect.Pointer {
			kind = kind.Elem()
		}
		if kind.Kind() != reflect.Struct || visited[kind] {
			return
		}
		visited[kind] = true
		for _, field := range reflect.VisibleFields(kind) {
			if name := field.Tag.Get("json"); name != "" && !slices.Contains(selected, name) {
				t.Errorf("%s is not selected", name)
			}
			check(field.Type)
		}
	}
	check(reflect.TypeFor[node]())
}

func sample[T any](t *testing.T, name string) (nodes []T) {
	t.Helper()
	folder := os.Getenv("PAYRECON_SAMPLES")
	if folder == "" {
		t.Skip("PAYRECON_SAMPLES is not set")
	}
	// The samples' publisher turned empty objects in statusHistory into empty lists.
	text := must(os.ReadFile(filepath.Join(folder, "braintree", name)))
	text = regexp.MustCompile(`([\[,]\s*)\[\]`).ReplaceAll(text, []byte("$1{}"))
	if err := json.Unmarshal(text, &nodes); err != nil {
		t.Fatal(err)
	}
	return nodes
}

func reads(t *testing.T, got []string, want string) {
	t.Helper()
	if text := strings.Join(got, "; "); text != want {
		t.Errorf("read %s\nwant %s", text, want)
	}
}

func TestSampleSales(t *testing.T) {
	var got []string
	for _, n := range sample[node](t, "raw_settlement_batch_report.json") {
		p := n.payment()
		got = append(got, fmt.Sprintf("%s %s %s%s", p.Status, p.Currency, p.Net().Format(2), p.Invalid))
	}
	reads(t, got, "succeeded USD 3.10; succeeded USD 3.00; succeeded USD 3.10")
}

func TestSampleRefunds(t *testing.T) {
	var got []string
	for _, refund := range sample[*node](t, "raw_batch_report_refund.json") {
		sale := node{record: record{Status: "SETTLED"}, Amount: refund.Amount, Refunds: []*node{refund}}
		p := sale.payment()
		got = append(got, fmt.Sprintf("%s %s of %s%s", p.Currency, p.Refunded.Format(2), refund.saleID(), p.Invalid))
	}
	reads(t, got, "USD 52.00 of dHJh; USD 10.40 of dHJ")
}

func TestSampleDisputes(t *testing.T) {
	const name = "raw_batch_report_dispute.json"
	sales := sample[struct{ Transaction node }](t, name)
	counts, sums := map[reconcile.DisputeState]int{}, map[reconcile.DisputeState]reconcile.Amount{}
	for i, one := range sample[dispute](t, name) {
		sales[i].Transaction.Disputes = []*dispute{&one}
		p := sales[i].Transaction.payment()
		if p.Invalid != "" || p.Currency != "USD" || !p.Captured.Positive() {
			t.Errorf("got %+v", p)
		}
		d := p.Disputes[0]
		counts[d.State]++
		sums[d.State] = sums[d.State].Add(d.Amount)
	}
	var got []string
	for _, state := range []reconcile.DisputeState{reconcile.DisputeLost, reconcile.DisputeWon, reconcile.DisputeOpen} {
		got = append(got, fmt.Sprintf("%d %s %s", counts[state], state, sums[state].Format(2)))
	}
	// Open are 2 OPEN (107.10) and 1 UNDER_REVIEW (15.60). One of the lost is EXPIRED (1.75).
	reads(t, got, "3 lost 57.10; 1 won 3.10; 3 open 122.70")
}

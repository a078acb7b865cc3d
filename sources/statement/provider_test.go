package statement

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"payrecon/reconcile"
)

// paid is a file with a payment of order N at each time, whose id is its prefix and N.
func paid(prefix string, times ...string) string {
	content := head
	for i, created := range times {
		content += fmt.Sprintf("%s%d,%d,succeeded,10.00,EUR,%s\n", prefix, i+1, i+1, created)
	}
	return content
}

func covered(l reconcile.Listing) string {
	return l.Covered.From.Format("2006-01-02 15:04") + " to " + l.Covered.To.Format("2006-01-02 15:04")
}

func countOpens(p *Provider) *int {
	opens, source := new(int), p.source
	p.source = func(ctx context.Context) ([]File, error) {
		files, err := source(ctx)
		for i, file := range files {
			files[i].Open = func() (io.ReadCloser, error) { *opens++; return file.Open() }
		}
		return files, err
	}
	return opens
}

func ask(t *testing.T, lookup func(context.Context, []reconcile.Query) (reconcile.Answer, error), keys reconcile.Keys) string {
	t.Helper()
	answer, err := lookup(t.Context(), []reconcile.Query{{Keys: keys}})
	if err != nil {
		t.Fatal(err)
	}
	return ids(answer.Payments)
}

var orderOne = reconcile.Keys{OrderRefs: []string{"1"}}

func TestResumeReturnsNewAndChangedFiles(t *testing.T) {
	files := filesOf("a.csv", paid("a", "2026-03-01 09:00", "2026-03-02 18:00"))
	p := open(t, files, "")
	listing := resume(t, p, nil)
	equal(t, ids(listing.Payments)+", "+covered(listing), "a1 a2, 2026-03-01 00:00 to 2026-03-02 18:00")
	equal(t, listing.Payments[0].SavedAt.String(), files["a.csv"].ModTime.String())

	listing = resume(t, p, listing.Cursor)
	equal(t, ids(listing.Payments)+", "+covered(listing), ", 2026-03-02 18:00 to 2026-03-02 18:00")

	save(files, "b.csv", paid("b", "2026-03-03 12:00"))
	listing = resume(t, p, listing.Cursor)
	equal(t, ids(listing.Payments)+", "+covered(listing), "a1 b1, 2026-03-03 00:00 to 2026-03-03 12:00") // a1 is of the same order as b1

	save(files, "a.csv", paid("A", "2026-03-01 09:00", "2026-03-02 18:00"))
	listing = resume(t, p, listing.Cursor)
	equal(t, ids(listing.Payments), "b1 A1 A2")
	equal(t, ids(resume(t, open(t, files, "timezone: Asia/Tokyo"), listing.Cursor).Payments), "b1 A1 A2")
	equal(t, ids(resume(t, p, []byte(`{"version":99}`)).Payments), "b1 A1 A2")
}

func TestAnOldExportThatArrivesLateComesWithTheNewerStates(t *testing.T) {
	files := filesOf("month.csv", replace(paid("p", "2026-03-01 09:00", "2026-03-30 09:00"), "succeeded", "refunded"))
	p := open(t, files, "")
	cursor := resume(t, p, nil).Cursor
	save(files, "day.csv", paid("p", "2026-03-01 09:00"))
	equal(t, lines(resume(t, p, cursor).Payments), "p1 1 refunded EUR 10/10/10 2026-03-01T09:00:00")
}

func TestASecondChargeInTheDaysNextFileComesWithTheFirst(t *testing.T) {
	for config, exports := range map[string][2]string{
		"": {paid("ch_", "2026-03-01 09:00", "2026-03-01 10:00"), paid("again_", "2026-03-01 15:00")},
		"layout: stripe_balance": {
			balance(charge, replace(charge, "_1", "_2", "1001", "1002")), balance(replace(charge, "ch_1", "again_1", "_1", "_3")),
		},
	} {
		files := filesOf("morning.csv", exports[0])
		p := open(t, files, config)
		cursor := resume(t, p, nil).Cursor
		save(files, "evening.csv", exports[1])
		equal(t, strings.Join(slices.Sorted(strings.FieldsSeq(ids(resume(t, p, cursor).Payments))), " "), "again_1 ch_1")
	}
}

func TestExplicitWindow(t *testing.T) {
	p := open(t, filesOf("a.csv", strings.TrimSpace(head)+`,updated_at
before,1,succeeded,1,EUR,2026-03-01 09:00,
changed,1,succeeded,1,EUR,2026-03-01 09:00,2026-03-02 09:00
start,1,succeeded,1,EUR,2026-03-02 00:00,
end,1,succeeded,1,EUR,2026-03-03 00:00,
`), "")
	window := reconcile.Window{From: at("2026-03-02 00:00"), To: at("2026-03-03 00:00")}
	listing, err := p.List(t.Context(), reconcile.ListRequest{Window: window})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, ids(listing.Payments)+", "+covered(listing), "changed start, 2026-03-02 00:00 to 2026-03-03 00:00")
	equal(t, ask(t, listing.Lookup, orderOne), "before end")
}

func TestLookupAfterAListingReadsOnlyWhatItLeftOut(t *testing.T) {
	files := filesOf("a.csv", paid("a", "2026-03-01 09:00", "2026-03-01 10:00"))
	p := open(t, files, "")
	opens := countOpens(p)
	listing := resume(t, p, nil)
	*opens = 0
	if ask(t, listing.Lookup, orderOne) != "" || *opens != 0 {
		t.Errorf("a file that was returned whole was opened %d times", *opens)
	}
	// A later run of the same process has not seen that listing.
	equal(t, ask(t, p.Lookup, orderOne), "a1")
	equal(t, ask(t, p.Lookup, reconcile.Keys{OrderRefs: []string{"a1"}, PaymentIDs: []string{"1", "a2"}}), "a2")

	save(files, "b.csv", paid("b", "2026-03-02 09:00"))
	listing = resume(t, p, listing.Cursor)
	equal(t, ask(t, listing.Lookup, orderOne), "a1")
	save(files, "b.csv", paid("B", "2026-03-02 09:00"))
	equal(t, ask(t, listing.Lookup, orderOne), "a1 B1")
}

func TestCancellationStopsALongRead(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := open(t, filesOf("a.csv", head+strings.Repeat(secondRow, 20000)), "").Lookup(ctx, nil)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func manyRows(n int) string {
	var b strings.Builder
	b.WriteString(head)
	for i := range n {
		status := [...]string{"succeeded", "succeeded", "succeeded", "failed", "refunded"}[i*7%5]
		fmt.Fprintf(&b, "pay_%014d,%d,%s,%d.%02d,%s,2026-03-%02dT%02d:%02d:%02dZ\n",
			i, 1000000+i, status, i*31%500, i%100, [...]string{"EUR", "USD", "PLN"}[i%3], 1+i*28/n, i%24, i%60, i%59)
	}
	return b.String()
}

func TestRowsCostNoAllocation(t *testing.T) {
	const rows = 50000
	p := open(t, filesOf("a.csv", manyRows(rows)), "")
	if allocations := testing.AllocsPerRun(1, func() { resume(t, p, nil) }); allocations > rows/50 {
		t.Errorf("%v allocations for %d rows", allocations, rows)
	}
}

func BenchmarkMillionRows(b *testing.B) {
	p := open(b, filesOf("a.csv", manyRows(1e6)), "")
	for b.Loop() {
		resume(b, p, nil)
	}
}

package statement

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

// savedOn gives each of the files the time of saving in March 2026 that follows its @, as in "p A succeeded 50 1@02 06:00".
func savedOn(header, text string) fstest.MapFS {
	files := fstest.MapFS{}
	for i, file := range strings.Split(text, "|") {
		rows, saved, _ := strings.Cut(file, "@")
		files[string(rune('a'+i))] = &fstest.MapFile{Data: []byte(shortRows(header, rows)[1]), ModTime: at("2026-03-" + saved)}
	}
	return files
}

func TestWhichOfTwoExportsCounts(t *testing.T) {
	t.Parallel()
	const (
		day3    = ", z Z failed 1 3T10:00:00"
		held    = "A: 1 hold 50"
		gone    = "A: 1 hold 0"
		unclear = "invalid: "
	)
	sale := func(status string) string { return "p A " + status + " 50 1T10:00:00" }
	for name, c := range map[string]struct{ files, want string }{
		"a later export has it failed":   {sale("succeeded") + "@02 06:00|" + sale("failed") + day3 + "@04 06:00", gone},
		"or canceled":                    {sale("succeeded") + "@02 06:00|" + sale("canceled") + day3 + "@04 06:00", gone},
		"or pending":                     {sale("succeeded") + "@02 06:00|" + sale("pending") + day3 + "@04 06:00", gone},
		"or its refund failed":           {sale("refunded") + "@02 06:00|" + sale("succeeded") + day3 + "@04 06:00", held},
		"or a second try succeeded":      {sale("failed") + "@02 06:00|" + sale("succeeded") + day3 + "@04 06:00", held},
		"the older file was copied last": {sale("succeeded") + "@05 06:00|" + sale("failed") + day3 + "@04 06:00", unclear},
		"both were copied":               {sale("succeeded") + "@05 06:00|" + sale("failed") + day3 + "@05 06:00", unclear},
		"the same day again, failed":     {sale("succeeded") + "@02 06:00|" + sale("failed") + "@04 06:00", unclear},
		"a row ahead proves nothing":     {sale("succeeded") + ", z Z failed 1 9@02 06:00|" + sale("failed") + "@01 18:00", unclear},
		"the same day again, unrefunded": {sale("refunded") + "@02 06:00|" + sale("succeeded") + "@04 06:00", unclear},
		"a third export decides": {
			sale("succeeded") + "@02 06:00|" + sale("failed") + "@02 07:00|" + sale("failed") + day3 + "@04 06:00", gone,
		},

		"one day again, refunded":       {sale("succeeded") + day3 + "@04 06:00|" + sale("refunded") + "@05 06:00", gone},
		"a refund, and both copied":     {sale("succeeded") + "@05 06:01|" + sale("refunded") + day3 + "@05 06:00", gone},
		"a second try, and both copied": {sale("failed") + "@05 06:01|" + sale("succeeded") + day3 + "@05 06:00", held},
		"pending in a file copied last": {sale("pending") + "@05 06:00|" + sale("succeeded") + "@04 06:00", held},
		"sales and refunds apart":       {"p A refunded 50 2T10:00:00@02 12:00|" + sale("succeeded") + day3 + "@04 06:00", gone},
		"an old file with many refunds brought back": {
			"p A succeeded 50 1, q B succeeded 5 1, r C succeeded 5 1@09 06:00|p A refunded 50 1, q B refunded 5 1, r C refunded 5 1@04 06:00", gone,
		},
	} {
		if got := holdings(resume(t, open(t, savedOn(head, c.files), ""), nil).Payments); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWhichOfTwoLedgersCounts(t *testing.T) {
	t.Parallel()
	const config = "types: {sale: capture}"
	ledger := func(status, saved string, more ...string) *fstest.MapFile {
		rows := "payment_id,order_id,type,amount,currency,created_at,status\np,A,sale,50,EUR,2026-03-01 10:00," + status + "\n"
		return &fstest.MapFile{Data: []byte(rows + strings.Join(more, "")), ModTime: at("2026-03-" + saved)}
	}
	const later = "z,Z,sale,1,EUR,2026-03-03 10:00,failed\n"
	for i, c := range []struct {
		a, b *fstest.MapFile
		want string
	}{
		{ledger("paid", "02 06:00"), ledger("failed", "04 06:00", later), "A: 1 hold 0"},
		{ledger("paid", "05 06:00"), ledger("failed", "04 06:00", later), "invalid: b shows it as failed and a as succeeded"},
		{ledger("paid", "05 06:00"), ledger("refunded", "04 06:00", later), "A: 1 hold 0"},
		{ledger("refunded", "02 06:00"), ledger("paid", "04 06:00", later), "A: 1 hold 50"},
	} {
		if got := holdings(resume(t, open(t, fstest.MapFS{"a": c.a, "b": c.b}, config), nil).Payments); !strings.HasPrefix(got, c.want) {
			t.Errorf("%d: got %s, want %s", i, got, c.want)
		}
	}
}

// Stripe blanks the date of a refund that failed, so the older row seems to have changed later.
func TestARefundThatFailedInStripesPayments(t *testing.T) {
	t.Parallel()
	const header = "id,Created date (UTC),Amount,Amount Refunded,Currency,Status,Refunded date (UTC),order_id (metadata)\n"
	files := fstest.MapFS{
		"a": {Data: []byte(header + "ch_1,2026-03-01 10:00:00,50.00,50.00,eur,Refunded,2026-03-02 10:00:00,A\n"), ModTime: at("2026-03-03 06:00")},
		"b": {Data: []byte(header + "ch_1,2026-03-01 10:00:00,50.00,0.00,eur,Paid,,A\nch_2,2026-03-04 10:00:00,5.00,0.00,eur,Paid,,B\n")},
	}
	files["b"].ModTime = files["a"].ModTime.Add(48 * time.Hour)
	equal(t, holdings(resume(t, open(t, files, ""), nil).Payments), "A: 1 hold 50, B: 1 hold 5")
}

package statement

import "testing"

func TestARowWithOnlyAnAmountIsATotalOnlyAtTheEnd(t *testing.T) {
	t.Parallel()
	const p, q, bare = "p,A,succeeded,5,EUR,2026-03-01\n", "q,B,succeeded,5,EUR,2026-03-02\n", ",,,5,,\n"
	refused(t, readFile(t, head+p+bare+q, ""), "row 3 has an amount but no date")
	refused(t, readFile(t, head+p+bare+head+p+bare+q, ""), "row 6 has an amount but no date")
	for _, rows := range []string{p + q + bare, bare + p + q, p + bare + head + q + bare, p + "Total" + bare + q} {
		equal(t, ids(resume(t, open(t, filesOf("a", head+rows), ""), nil).Payments), "p q")
	}
}

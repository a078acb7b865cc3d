package bank

import "testing"

func TestBalancesShowThatARewordedLineIsTheSame(t *testing.T) {
	t.Parallel()
	table := func(rows string) []byte { return []byte("Date,Title,Amount (EUR),Balance\n" + rows) }
	numbered := func(rows string) []byte { return []byte("ID,Date,Title,Amount (EUR),Balance\n" + rows) }
	const before, after = "2026-03-01,fee,-1,100\n", "2026-03-03,fee,-2,103\n"
	const five, back = "C5,NTRFNONREF\n:86:", "D5,NTRFNONREF\n:86:"
	for name, c := range map[string]struct {
		first, second []byte
		lines         int
	}{
		"words were added": {table(before + "2026-03-02,ORD-1042,5,105\n"), table("2026-03-02,ORD-1042 PPD ID 99,5,105\n" + after), 3},
		"all words differ": {table(before + "2026-03-02,ACH 777123,5,105\n"), table("2026-03-02,ORD-1042,5,105\n" + after), 3},
		"a single row":     {table("2026-03-02,ORD-1042,5,105\n"), table("2026-03-02,ORD-1042 PPD,5,105\n" + after), 2},
		"the id changed too": {
			numbered("K7Q1X,2026-03-01,fee,-1,100\nA81XZ,2026-03-02,ORD-1042,5,105\n"), numbered("B92YW,2026-03-02,ORD-1042 PPD,5,105\nM3R8T,2026-03-03,fee,-2,103\n"), 3,
		},
		"the day was sorted anew": {
			table(before + "2026-03-02,ORD-1042,5,105\n2026-03-02,rent,-3,102\n"), table("2026-03-02,rent,-3,97\n2026-03-02,ORD-1042 PPD,5,102\n"), 3,
		},
		"a statement was issued again": {page("1111111", 0, 5, five+"order 1042"), page("1111111", 0, 5, five+"SEPA order 1042"), 1},
		"the next line of that amount": {table(before + "2026-03-02,ORD-1042,5,105\n"), table("2026-03-02,ORD-1042 again,5,110\n2026-03-03,fee,-2,108\n"), 4},
		"the balance came back": {
			table(before + "2026-03-02,ORD-1042,5,105\n2026-03-02,rent,-5,100\n"), table("2026-03-02,ORD-1043,5,105\n" + after), 5,
		},
		"two pages that change nothing": {
			page("1111111", 0, 0, five+"order 1042", back+"sweep 111"), page("1111111", 0, 0, five+"order 1043", back+"sweep 222"), 4,
		},
	} {
		f := newFolder(t)
		f.save("a", c.first)
		f.save("b", c.second)
		equal(t, name, len(f.lines()), c.lines)
	}
}

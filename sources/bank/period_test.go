package bank

import (
	"fmt"
	"testing"
)

func TestAStatedPeriodSaysWhetherTheOpeningDayIsCovered(t *testing.T) {
	t.Parallel()
	const balance = `<Bal><Tp><CdOrPrtry><Cd>%s</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">1.00</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>%s</Dt></Dt></Bal>`
	balances := fmt.Sprintf(balance+balance, "OPBD", "2026-03-03", "CLBD", "2026-03-31")
	for from, first := range map[string]int{"2026-03-03T00:00:00": 3, "2026-03-03T23:59:59": 4, "2026-03-04T00:00:00": 4} {
		f := newFolder(t)
		f.save("march.xml", []byte(`<Document><BkToCstmrStmt><Stmt><FrToDt><FrDtTm>`+from+`</FrDtTm><ToDtTm>2026-03-31T23:59:59</ToDtTm></FrToDt>`+
			balances+`</Stmt></BkToCstmrStmt></Document>`))
		equal(t, "covered with a period from "+from, f.find(everything).Covered[0].From.UTC(), march(first))
	}
}

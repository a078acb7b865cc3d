package adyen

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

// The fake's references count upwards, and would pack far better than Adyen's.
func TestAStoredPaymentTakesUnder200Bytes(t *testing.T) {
	t.Parallel()
	const payments, alphabet = 1000, "BCDFGHJKLMNPQRSTVWXZ23456789"
	dice := rand.New(rand.NewPCG(1, 1))
	reference := func() string {
		letters := make([]byte, 16)
		for i := range letters {
			letters[i] = alphabet[dice.IntN(len(alphabet))]
		}
		return string(letters)
	}
	const header = "Psp Reference,Merchant Reference,Shopper Reference,Payment Method,Booking Date,TimeZone,Record Type," +
		"Modification Psp Reference,Payment Currency,Received (PC),Authorised (PC),Captured (PC)\n"
	paid, settled := []byte(header), []byte(header)
	for n := range payments {
		keys := fmt.Sprintf("%s,%d,%d,visa", reference(), 1_000_000+n, dice.IntN(1_000_000))
		at, capture, amount := noon.Add(time.Duration(n)*41*time.Second).Format(time.DateTime), reference(), fmt.Sprintf("%d.%02d", dice.IntN(300), dice.IntN(100))
		paid = fmt.Appendf(paid, "%[1]s,%[2]s,CET,Received,,EUR,%[4]s,,\n%[1]s,%[2]s,CET,Authorised,,EUR,-%[4]s,%[4]s,\n"+
			"%[1]s,%[2]s,CET,SentForSettle,%[3]s,EUR,,-%[4]s,%[4]s\n", keys, at, capture, amount)
		settled = fmt.Appendf(settled, "%s,%s,CET,Settled,%s,EUR,,,-%s\n", keys, at, capture, amount)
	}
	size := 0
	for _, content := range [][]byte{paid, settled} {
		index, chunks := pack(must(trim("report.csv", content, accounting, nil)))
		size += len(index)
		for _, chunk := range chunks {
			size += len(chunk)
		}
	}
	t.Log(size/payments, "bytes a payment")
	if size/payments >= 200 {
		t.Error("that is more than docs/providers/adyen.md says")
	}
}

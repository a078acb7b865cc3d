package statement

import (
	"strings"
	"testing"
)

func TestRowValues(t *testing.T) {
	const header = "payment_id,order_id,status,amount,currency,captured,refunded,created_at\n"
	for cells, want := range map[string]string{
		"succeeded,10,eur,,":             "1 succeeded EUR 10/10/0",
		"succeeded,10,EUR,8,":            "1 succeeded EUR 10/8/0",
		"succeeded,10,EUR,,-2.50":        "1 partially_refunded EUR 10/10/2.5",
		"refunded,10,EUR,,":              "1 refunded EUR 10/10/10",
		"Partially Refunded,10,EUR,10,4": "1 partially_refunded EUR 10/10/4",
		"authorized,10,EUR,,":            "1 authorized EUR 10/0/0",
		"OK,10,EUR,,":                    "1 succeeded EUR 10/10/0",
		"1,10,EUR,,":                     "1 succeeded EUR 10/10/0",
		"-1,10,EUR,,":                    `invalid: status "-1": not mapped in statuses`,
		"on_hold,10,EUR,,":               `invalid: status "on_hold": not mapped in statuses`,
		"partially_refunded,10,EUR,,":    `invalid: status "partially_refunded": ` + errNoRefund.Error(),
		"succeeded,n/a,EUR,,":            `invalid: amount "n/a": not a number`,
		"succeeded,,EUR,,":               `invalid: amount "": blank`,
		"succeeded,$10,EUR,,":            `invalid: amount "$10": not a number`,
		"succeeded,(10),EUR,,":           `invalid: amount "(10)": ` + errNegative.Error(),
		"succeeded,10,EURO,,":            `invalid: currency "EURO": not an ISO 4217 code or a known coin`,
	} {
		if want[0] == '1' {
			want += " 2026-03-04T00:00:00"
		}
		equal(t, readFile(t, header+"p,1,"+cells+",2026-03-04\n", "statuses: {ok: succeeded, 1: succeeded}"), "p "+want)
	}
	equal(t, readFile(t, head+"p,1,failed,1,EUR,soon\n,2,succeeded,1,EUR,2026-03-04\n,4,failed,1,EUR,2026-03-04\np3,3,disputed,7,EUR,2026-03-04\n", ""),
		`p invalid: created_at "soon": not a date`,
		`a.csv, row 3 invalid: payment_id "": blank`,
		"p3 3 disputed EUR 7/7/0 2026-03-04T00:00:00, dispute open 7 01-01")
}

func TestControlCharactersInIDs(t *testing.T) {
	for _, id := range []string{"\x00", "1234567\x1b", "\x7f2345678", "12345678\u0085x"} {
		if got := readFile(t, head+"p,"+id+",failed,1,EUR,2026-03-04\n", ""); !strings.HasSuffix(got, errControl.Error()) {
			t.Errorf("%q: got %s", id, got)
		}
	}
}

func TestSettingsFillInWhatAFileLeavesOut(t *testing.T) {
	const config = `
columns: {payment_id: Nr, order_id: "", amount: Kwota, created_at: Data, time: Godzina}
currency: jpy
status: succeeded
timezone: Europe/Warsaw
amount_unit: `
	const content = "Nr;Kwota;Data;Godzina\n7;1500;2026-07-01;12:00\n"
	equal(t, readFile(t, content, config+"minor"), "7  succeeded JPY 1500/1500/0 2026-07-01T10:00:00")
	equal(t, readFile(t, content, config+"hundredths"), "7  succeeded JPY 15/15/0 2026-07-01T10:00:00")
	refused(t, readFile(t, clean, "columns: {refunded: Zwrot}"), `no column "Zwrot"`, "columns.refunded")
}

func TestStripePaymentsExport(t *testing.T) {
	const content = `id,Created date (UTC),Amount,Amount Refunded,Currency,Captured,Status,PaymentIntent ID,order_id (metadata)
ch_1,2026-03-04 10:00:00,"49,90","10,00",eur,true,Paid,pi_1,1001
ch_2,2026-03-04 10:00:00,"20,00","0,00",eur,false,Paid,pi_2,1002
ch_3,2026-03-04 10:00:00,"20,00","20,00",eur,false,Refunded,pi_3,1003
,2026-03-04 10:00:00,"5,00",,eur,,requires_payment_method,pi_4,1004
`
	equal(t, readFile(t, content, "layout: stripe_payments\ntimezone: Asia/Tokyo"),
		"ch_1=pi_1 1001 partially_refunded EUR 49.9/49.9/10 2026-03-04T10:00:00",
		"ch_2=pi_2 1002 authorized EUR 20/0/0 2026-03-04T10:00:00",
		"ch_3=pi_3 1003 canceled EUR 20/0/0 2026-03-04T10:00:00",
		"pi_4 1004 created EUR 5/0/0 2026-03-04T10:00:00")
}

func TestStripePaymentsExportTellsOfDisputesInTheirOwnColumns(t *testing.T) {
	const content = `id,Created (UTC),Amount,Amount Refunded,Currency,Converted Currency,Status,Disputed Amount,Dispute Status,Dispute Date (UTC)
ch_1,2026-03-04 10:00,50.00,0.00,eur,eur,Paid,20.00,lost,2026-04-01 00:30
ch_2,2026-03-04 10:00,50.00,0.00,eur,eur,Paid,50.00,needs_response,2026-04-02 00:30
ch_3,2026-03-04 10:00,50.00,0.00,eur,eur,Disputed,50.00,won,2026-04-03 00:30
ch_4,2026-03-04 10:00,50.00,10.00,eur,pln,Paid,40.00,Lost,
ch_5,2026-03-04 10:00,50.00,0.00,eur,eur,Paid,,,
ch_6,2026-03-04 10:00,50.00,0.00,eur,eur,Paid,some,lost,
ch_7,2026-03-04 10:00,50.00,0.00,eur,eur,Paid,50.00,perdida,
`
	equal(t, readFile(t, content, "layout: stripe_payments\ntimezone: Asia/Tokyo"),
		"ch_1  disputed EUR 50/50/0 2026-03-04T10:00:00 changed 2026-04-01T00:30:00, dispute lost 20 04-01",
		"ch_2  disputed EUR 50/50/0 2026-03-04T10:00:00 changed 2026-04-02T00:30:00, dispute open 50 04-02",
		"ch_3  succeeded EUR 50/50/0 2026-03-04T10:00:00 changed 2026-04-03T00:30:00, dispute won 50 04-03",
		"ch_4  disputed EUR 50/50/10 2026-03-04T10:00:00, dispute lost 40 01-01",
		"ch_5  succeeded EUR 50/50/0 2026-03-04T10:00:00",
		`ch_6 invalid: disputed "some": not a number`,
		`ch_7 invalid: dispute_status "perdida": not a status of a Stripe dispute`)
}

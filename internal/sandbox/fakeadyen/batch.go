package fakeadyen

import (
	"fmt"
	"strconv"
	"time"

	"github.com/shopspring/decimal"
)

const settlementHeader = "Company Account,Merchant Account,Psp Reference,Merchant Reference,Payment Method,Creation Date,TimeZone,Type," +
	"Modification Reference,Gross Currency,Gross Debit (GC),Gross Credit (GC),Net Currency,Net Debit (NC),Net Credit (NC),Commission (NC),Batch Number\n"

type settlementRow struct {
	payment           *Payment // without an ID for a row of the account's own
	at                time.Time
	journal, modified string
	gross, commission decimal.Decimal
}

type closedBatch struct {
	at      time.Time
	content []byte
}

// Payout is what a batch sent to the bank. It is zero if the balance was carried over.
type Payout struct {
	Batch             int
	Reference, Amount string
}

func (s *Server) settle(row settlementRow) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsettled = append(s.unsettled, row)
}

// Book adds a row of the account's own to the open batch, such as a Fee or a DepositCorrection. A cost is negative.
func (s *Server) Book(at time.Time, journal, amount, currency string) {
	s.settle(settlementRow{payment: &Payment{currency: currency}, at: at, journal: journal, gross: decimal.RequireFromString(amount)})
}

// Return credits the open batch with a payout that the bank sent back.
func (s *Server) Return(at time.Time, payout Payout, currency string) {
	s.settle(settlementRow{
		payment: &Payment{currency: currency}, at: at, journal: "BankInstructionReturned", modified: payout.Reference,
		gross: decimal.RequireFromString(payout.Amount),
	})
}

// CloseBatch pays out the open batch, whose rows must all be in the currency. Batches count from 1.
func (s *Server) CloseBatch(at time.Time, currency string) (payout Payout) {
	s.mu.Lock()
	defer s.mu.Unlock()
	number, rows, balance := len(s.batches)+1, s.unsettled, decimal.Zero
	for _, row := range rows {
		balance = balance.Add(row.gross).Sub(row.commission)
	}
	closing := settlementRow{payment: &Payment{currency: currency}, at: at, journal: "Balancetransfer", gross: balance}
	s.unsettled = []settlementRow{closing}
	if balance.IsPositive() {
		payout = Payout{number, fmt.Sprintf("TX%010dXT", 4_200_000+number), cell(balance)}
		closing.journal = "MerchantPayout"
		closing.modified = fmt.Sprintf("%s batch %d, %s", payout.Reference, number, Account)
		s.unsettled = nil
	}
	closing.gross = balance.Neg()

	sides := func(amount decimal.Decimal) (debit, credit string) {
		return cell(decimal.Max(amount.Neg(), decimal.Zero)), cell(decimal.Max(amount, decimal.Zero))
	}
	content := []byte(settlementHeader)
	for _, row := range append(rows, closing) {
		p := row.payment
		date, zone := s.stamp(row.at)
		netDebit, netCredit := sides(row.gross.Sub(row.commission))
		var method, grossDebit, grossCredit string
		if p.ID != "" {
			method = "visa"
			grossDebit, grossCredit = sides(row.gross)
		}
		content = appendRow(content, "Shop", Account, p.ID, p.order, method, date, zone, row.journal, row.modified,
			p.currency, grossDebit, grossCredit, currency, netDebit, netCredit, cell(row.commission), strconv.Itoa(number))
	}
	s.batches[BatchReport(number)] = closedBatch{at, content}
	return payout
}

package fakepaypal

import "time"

// Withdrawal is a transfer from the balance to the merchant's bank.
type Withdrawal struct {
	ID, BankReference string

	account *Account
	row     *row
}

// Withdraw takes the status of a row: S, P or D.
func (a *Account) Withdraw(at time.Time, amount, currency, status string) *Withdrawal {
	defer a.lock()()
	w := &Withdrawal{ID: a.newID(), BankReference: "10" + a.newID()[6:], account: a}
	w.row = a.book(row{id: w.ID, code: "T0403", status: status, amount: "-" + amount, currency: currency, bankReference: w.BankReference, created: at})
	return w
}

// Return has the bank send the money back. The withdrawal's own row stays as it was.
func (w *Withdrawal) Return(at time.Time) {
	defer w.account.lock()()
	w.account.book(row{id: w.account.newID(), parent: w.ID, code: "T1101", status: "S", amount: w.row.amount[1:], currency: w.row.currency, created: at})
}

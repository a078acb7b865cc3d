package bank

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"payrecon/reconcile"
	"payrecon/sources/statement"
)

const maxRowsAboveHeader = 100

var errNoCurrency = errors.New("the file does not say in which currency it is; set currency, such as currency: USD")

// tableReading is how a table was read.
type tableReading struct {
	header    header
	isSheet   bool
	dateOrder statement.DateOrder
}

// tableRow is an entry, and what else its row says.
type tableRow struct {
	entry
	number  int
	account string
	fee     reconcile.Amount
	// opens and closes are set if it calls itself a balance, which it is only at either end of the table.
	opens, closes bool
}

// tableScan is one pass over a table.
type tableScan struct {
	*reader
	table *statement.Table
	header
	cells []string // of the current row

	rows []*tableRow
	// leastDecimals is the fewest that the last cell of any row has had.
	leastDecimals int
	// What follows is from the rows above and below the entries.
	ownAccount       string
	statedCurrency   reconcile.Currency
	opening, closing *reconcile.Amount
}

func (r *reader) readTable(part statement.Part, text string) (fileContents, error) {
	var scan *tableScan
	isHeader := func(cells []string) bool { return len(locate(cells, r.columns).missing) == 0 }
	err := part.ReadTable(text, isHeader, func(t *statement.Table) error {
		scan = &tableScan{reader: r, table: t}
		err := scan.readAll()
		if missing, ok := errors.AsType[*headerError](err); ok {
			missing.place = part.Name()
		} else if err != nil {
			return fmt.Errorf("%s: row %d: %w", part.Name(), t.RowNumber(), err)
		}
		return err
	})
	if err != nil {
		return fileContents{}, err
	}
	return fileContents{scan.statements(), &tableReading{scan.header, part.IsSheet(), scan.table.DateOrder()}}, nil
}

func (s *tableScan) readAll() error {
	if err := s.findHeader(); err != nil {
		return err
	}
	for {
		var err error
		if s.cells, err = s.table.Next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := s.readRow(); err != nil {
			return err
		}
	}
}

func (s *tableScan) findHeader() error {
	nearest := locate(nil, s.reader.columns)
	for range maxRowsAboveHeader + 1 {
		var err error
		if s.cells, err = s.table.Next(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		h := locate(s.cells, s.reader.columns)
		if len(h.missing) == 0 {
			s.header = h
			return nil
		}
		if len(h.missing) < len(nearest.missing) {
			nearest = h
		}
		s.readPreamble()
	}
	return &headerError{missing: nearest.missing, near: len(nearest.missing) == 1 && len(nearest.columns) > 1}
}

// readPreamble notes the account, the currency and the balances that a row above the header states.
func (s *tableScan) readPreamble() {
	for _, cell := range s.cells {
		if number := strings.ReplaceAll(strings.TrimSpace(cell), " ", ""); iban.MatchString(number) {
			s.ownAccount = cmp.Or(s.ownAccount, strings.Clone(number))
		}
		if currency, rest := currencyIn(cell); currency != "" && strings.Trim(rest, "0123456789.,-+ \u00a0") == "" {
			s.statedCurrency = cmp.Or(s.statedCurrency, currency)
		}
	}
	s.readStatedBalance()
}

// readStatedBalance reports whether the row is an opening or a closing balance.
func (s *tableScan) readStatedBalance() bool {
	opens, closes := s.hasLabel(openingLabels), s.hasLabel(closingLabels)
	if opens == closes {
		return false
	}
	for column, cell := range slices.Backward(s.cells) {
		beside, _ := currencyIn(cell)
		amount, err := s.signedAmount(strings.TrimSpace(cell), column, cmp.Or(beside, s.defaultCurrency()))
		if err != nil || s.has(fieldDate) && column == s.column(fieldDate) {
			continue
		}
		if column == s.column(fieldDebit) || slices.Contains(debitWords, asciiKey(s.cell(fieldDirection))) {
			amount = amount.Abs().Neg()
		}
		if closes {
			s.closing = &amount
		} else if s.opening == nil {
			s.opening = &amount
		}
		break
	}
	return true
}

func (s *tableScan) hasLabel(labels []string) bool {
	const longest = 32
	return slices.ContainsFunc(s.cells, func(cell string) bool { return len(cell) <= longest && slices.Contains(labels, asciiKey(cell)) })
}

func (s *tableScan) defaultCurrency() reconcile.Currency {
	return cmp.Or(s.header.currency, s.statedCurrency, s.reader.currency)
}

func (s *tableScan) cell(f field) string { return s.cellAt(s.column(f)) }

func (s *tableScan) cellAt(column int) string {
	if column < 0 || column >= len(s.cells) {
		return ""
	}
	text := strings.TrimSpace(s.cells[column])
	// Exports write ="0042" to keep a spreadsheet from making it a number.
	if len(text) >= 3 && strings.HasPrefix(text, `="`) && strings.HasSuffix(text, `"`) {
		return text[2 : len(text)-1]
	}
	return text
}

func (s *tableScan) readRow() error {
	date, amounts := s.cell(fieldDate), s.cell(fieldAmount)+s.cell(fieldCredit)+s.cell(fieldDebit)
	hasDate := strings.ContainsAny(date, "0123456789")
	switch {
	case (!hasDate || amounts == "") && s.readStatedBalance():
		return nil
	case !hasDate && (!strings.ContainsAny(amounts, "0123456789") || s.hasLabel(totalLabels)):
		return nil // a remark, a total, or the header again
	case len(s.cells) > len(s.names) && tidy(s.cells[len(s.names):]...) != "":
		return errors.New("it has more cells than the header; a cell that holds the delimiter must be quoted")
	}
	state, err := s.status(date)
	if err != nil || state == ignored {
		return err
	}
	row := tableRow{number: s.table.RowNumber(), account: cmp.Or(tidy(s.cell(fieldAccount)), s.ownAccount)}
	row.pending = state == pending
	if hasDate || !row.pending {
		at, err := s.table.Date(date)
		if err != nil && amounts == "" {
			return nil // a remark that has a number
		} else if err != nil {
			return s.cellError(fieldDate, err)
		}
		row.day = dayOf(at)
	}
	if s.looksCut() {
		return errors.New("the file ends in the middle of the row, so it looks cut off; download it again, or end the line if it is whole")
	}
	if amounts == "" {
		return s.cellError(s.amountField(), errors.New("blank"))
	}
	if err := s.readMoney(&row); err != nil {
		return err
	}
	s.readTexts(&row)
	row.opens, row.closes = s.hasLabel(openingLabels), s.hasLabel(closingLabels)
	s.rows = append(s.rows, &row)
	return nil
}

// looksCut reports whether the file ends before the row's last column, or in an amount that is shorter than all before it.
func (s *tableScan) looksCut() bool {
	last := len(s.cells) - 1
	var decimals string
	if mark := strings.LastIndexAny(s.cellAt(last), ".,"); mark >= 0 {
		decimals = s.cellAt(last)[mark+1:]
	}
	isMoney := last == s.column(fieldAmount) || last == s.column(fieldCredit) || last == s.column(fieldDebit)
	shorter := isMoney && len(s.rows) > 0 && len(decimals) < s.leastDecimals
	if len(s.rows) == 0 || len(decimals) < s.leastDecimals {
		s.leastDecimals = len(decimals)
	}
	return s.table.EndsMidRow() && (last < s.lastColumn() || shorter)
}

func (s *tableScan) amountField() field {
	if s.has(fieldAmount) {
		return fieldAmount
	}
	return fieldCredit
}

func (s *tableScan) lastColumn() (last int) {
	for _, columns := range s.header.columns {
		for _, column := range columns {
			last = max(last, column)
		}
	}
	return last
}

// cellError names the column and not the value, which in a shifted row may be a name.
func (s *tableScan) cellError(f field, err error) error {
	return fmt.Errorf("column %q: %w", s.names[s.column(f)], err)
}

// status also reads the word that some banks write in place of a pending row's date.
func (s *tableScan) status(date string) (status, error) {
	if slices.Contains(usualStatuses[pending], asciiKey(date)) {
		return pending, nil
	}
	word := s.cell(fieldStatus)
	if own, ok := s.statuses[reconcile.FoldReference(word)]; ok {
		return own, nil
	}
	for meaning, words := range usualStatuses {
		if key := asciiKey(word); slices.Contains(words, key) && (key != "" || word == "") {
			return meaning, nil
		}
	}
	return "", s.cellError(fieldStatus, errors.New(`an unknown status; set statuses to say whether it is booked, pending or ignored, or columns.status to ""`))
}

func (s *tableScan) readMoney(row *tableRow) (err error) {
	if row.currency, err = s.rowCurrency(); err != nil {
		return err
	}
	amounts := map[field]reconcile.Amount{}
	for _, f := range []field{fieldAmount, fieldCredit, fieldDebit, fieldFee, fieldBalance} {
		text := s.cell(f)
		if text == "" || text == "-" && f != fieldAmount {
			continue
		}
		if amounts[f], err = s.signedAmount(text, s.column(f), row.currency); err != nil {
			return s.cellError(f, err)
		}
	}
	if held, given := amounts[fieldBalance]; given {
		row.balance = &held
	}
	row.fee = amounts[fieldFee].Abs()
	if !s.has(fieldAmount) {
		row.amount = amounts[fieldCredit].Sub(amounts[fieldDebit].Abs())
		return nil
	}
	row.amount = amounts[fieldAmount]
	written := cmp.Or(s.cell(fieldDirection), s.cell(fieldType))
	switch direction := asciiKey(written); {
	case slices.Contains(debitWords, direction), written == "-":
		row.amount = row.amount.Abs().Neg()
	case s.has(fieldDirection) && !slices.Contains(creditWords, direction) && written != "+" && !row.amount.IsZero():
		return s.cellError(fieldDirection, errors.New(`neither debit nor credit; set columns.direction to "" if the amounts have signs`))
	}
	return nil
}

func (s *tableScan) rowCurrency() (reconcile.Currency, error) {
	if code := s.cell(fieldCurrency); code != "" {
		if currency, rest := currencyIn(strings.ToUpper(code)); currency != "" && rest == "" {
			return currency, nil
		}
		return "", s.cellError(fieldCurrency, errors.New("not an ISO 4217 code"))
	}
	beside, _ := currencyIn(s.cell(fieldAmount) + " " + s.cell(fieldCredit) + " " + s.cell(fieldDebit))
	if currency := cmp.Or(beside, s.defaultCurrency()); currency != "" {
		return currency, nil
	}
	return "", errNoCurrency
}

var sideAfterAmount = regexp.MustCompile(`^(.*\d) ?(?:(DR|Dr|S)|CR|Cr|H)$`)

// signedAmount also reads a side that follows the number, as in 12.50 DR.
func (s *tableScan) signedAmount(text string, column int, currency reconcile.Currency) (reconcile.Amount, error) {
	amount, err := s.table.Amount(text, column, currency)
	if err == nil {
		return amount, nil
	}
	found := sideAfterAmount.FindStringSubmatch(text)
	if found == nil {
		return amount, err
	}
	amount, err = s.table.Amount(found[1], column, currency)
	if found[2] != "" {
		amount = amount.Abs().Neg()
	}
	return amount, err
}

// roundedID is what a spreadsheet makes of a long number. Many lines would share it.
var roundedID = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d{1,3}$`)

func (s *tableScan) readTexts(row *tableRow) {
	var titles []string
	for _, column := range s.header.columns[fieldTitle] {
		titles = append(titles, s.cellAt(column))
	}
	row.title, row.endToEndID = readSEPALabels(strings.Join(titles, " "))
	row.endToEndID = cmp.Or(givenReference(s.cell(fieldEndToEndID)), row.endToEndID)
	row.creditorRef = tidy(s.cell(fieldCreditorRef))
	if id := s.cell(fieldID); !roundedID.MatchString(id) {
		row.reference = banksReference(id)
	}
	row.reversal = beginsWithAny(s.cell(fieldType), returnTypes) || namesReturn(row.title)
	// An export with only one of the two columns has the other party in it, whichever way the money went.
	party := fieldPayer
	if !s.has(fieldPayer) || row.amount.Negative() && s.has(fieldPayee) {
		party = fieldPayee
	}
	row.counterparty = tidy(cmp.Or(s.cell(fieldCounterparty), s.cell(party)))
	row.counterpartyAccount = strings.Trim(tidy(s.cell(fieldCounterpartyAccount)), "'")
}

// statements returns one for each account and currency.
func (s *tableScan) statements() (statements []*accountStatement) {
	type owner struct {
		account  string
		currency reconcile.Currency
	}
	var owners []owner
	rowsOf := map[owner][]*tableRow{}
	for _, row := range s.rows {
		o := owner{row.account, row.currency}
		if rowsOf[o] == nil {
			owners = append(owners, o)
		}
		rowsOf[o] = append(rowsOf[o], row)
	}
	if len(owners) == 0 {
		owners = []owner{{s.ownAccount, s.defaultCurrency()}}
	}
	for _, o := range owners {
		var opening, closing *reconcile.Amount
		if len(owners) == 1 {
			opening, closing = s.opening, s.closing
		}
		found := tableStatement(oldestFirst(rowsOf[o]), o.currency, opening, closing)
		found.accountName = o.account
		found.Layout = s.layout()
		statements = append(statements, found)
	}
	return statements
}

// tableStatement takes the balances that the table states apart from its rows, if any.
func tableStatement(rows []*tableRow, currency reconcile.Currency, opening, closing *reconcile.Amount) *accountStatement {
	if len(rows) > 0 && rows[0].opens {
		opening = new(rows[0].amount)
		rows = rows[1:]
	}
	if last := len(rows) - 1; last >= 0 && rows[last].closes && (rows[last].balance == nil || *rows[last].balance == rows[last].amount) {
		closing = new(rows[last].amount)
		rows = rows[:last]
	}
	s := &accountStatement{summary: &summary{Format: table}, entries: make([]entry, 0, len(rows))}
	for _, row := range rows {
		s.entries = append(s.entries, row.entry)
		if !row.fee.IsZero() {
			s.entries = append(s.entries, entry{day: row.day, currency: row.currency, amount: row.fee.Neg(), pending: row.pending, title: "Fee"})
		}
	}
	if running, ok := followBalances(rows); ok {
		s.Fault = running.fault
		s.unchecked = running.unchecked && opening == nil && closing == nil
		opening, closing = cmp.Or(opening, &running.opening), cmp.Or(closing, &running.closing)
	}
	if opening != nil && closing != nil && len(rows) > 0 {
		s.opening = &balance{Money: reconcile.Money{Currency: currency, Amount: *opening}}
		s.closing = &balance{Money: reconcile.Money{Currency: currency, Amount: *closing}}
	}
	return s
}

package bank

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"payrecon/reconcile"
)

var (
	mt940Tag = regexp.MustCompile(`^:(20|21|25P?|28C?|13D?|34F|60[FM]?|61|86|62[FM]?|64|65|90[CD]|NS):`)
	// The groups are the mark, the date, the currency and the amount.
	mt940Balance = regexp.MustCompile(`^([CD])(\d{6})([A-Z]{3})? ?(\d+(?:[,.]\d*)?)$`)
	// The groups are the value date, the booking date, the mark, the amount, the type, and the references. A letter of the currency may follow the mark.
	mt940Line = regexp.MustCompile(`^(\d{6})(\d{4}| {4})?(R?[CD])[A-Z]? ?(\d+(?:[,.]\d*)?)(?:([A-Z].{0,3})(.*))?$`)
)

// mt940Field is a tag and the lines of its value.
type mt940Field struct {
	tag    string
	lines  []string
	number int // of its first line
}

func parseMT940(text string, _ reconcile.Currency) ([]*accountStatement, error) {
	fields := splitMT940(text)
	var statements []*accountStatement
	var accountName string
	var number int
	for len(fields) > 0 {
		field := fields[0]
		fields = fields[1:]
		switch field.tag {
		case "25":
			accountName = tidy(field.lines[0])
		case "28":
			number = statementNumber(field.lines[0])
		case "60":
			s, rest, err := readMT940Statement(field, fields)
			if err != nil {
				return nil, err
			}
			s.accountName = accountName
			s.Number = number
			statements = append(statements, s)
			fields = rest
		case "61", "62":
			return nil, fmt.Errorf("line %d: no opening balance (:60F:) comes before it; an interim report (MT942) cannot be read", field.number)
		case "20":
			if !beginsStatement(fields) {
				return nil, fmt.Errorf("line %d: the statement has no opening balance (:60F:), so it is cut off or an interim report (MT942); download the whole statement", field.number)
			}
		}
	}
	if len(statements) == 0 {
		return nil, errors.New("it holds no MT940 statement")
	}
	return statements, nil
}

// beginsStatement reports whether an opening balance comes before the next message.
func beginsStatement(fields []mt940Field) bool {
	for _, field := range fields {
		if field.tag == "60" || field.tag == "20" {
			return field.tag == "60"
		}
	}
	return false
}

// splitMT940 leaves out what stands around the messages. Its tags have no letter.
func splitMT940(text string) (fields []mt940Field) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x01", "", "\x03", "", "\x1a", "", "\ufeff", "", "{4::", "{4:\n:").Replace(text)
	number, inEntries := 0, false
	for line := range strings.SplitSeq(text, "\n") {
		number++
		tag := mt940Tag.FindString(line)
		// A title may be wrapped within a time of day.
		if tag != "" && (!inEntries || tag != ":20:" && tag != ":21:" && tag != ":25:" && tag != ":28:" && tag != ":13:") {
			fields = append(fields, mt940Field{tag[1:3], []string{line[len(tag):]}, number})
			inEntries = tag[1:3] == "61" || inEntries && tag[1:3] != "62"
		} else if len(fields) > 0 && line != "" {
			last := &fields[len(fields)-1]
			last.lines = append(last.lines, line)
		}
	}
	return fields
}

// readMT940Statement reads from an opening balance to the closing one, and returns the fields after it.
func readMT940Statement(opening mt940Field, fields []mt940Field) (s *accountStatement, rest []mt940Field, err error) {
	s = &accountStatement{summary: &summary{Format: mt940}, final: true}
	if s.opening, err = opening.balance(""); err != nil {
		return nil, nil, err
	}
	var unbooked []int // the entries that have only a value date
	for i, field := range fields {
		switch field.tag {
		case "61":
			e, booked, err := field.entry(textAfter(fields[i+1:]), s.opening.Currency)
			if err != nil {
				return nil, nil, err
			}
			if !booked {
				unbooked = append(unbooked, len(s.entries))
			}
			s.entries = append(s.entries, e)
		case "62":
			if s.closing, err = field.balance(s.opening.Currency); err != nil {
				return nil, nil, err
			}
			// A value date may lie outside the statement, and the booking cannot.
			for _, n := range unbooked {
				e := &s.entries[n]
				e.day = min(max(e.day, s.opening.day), cmp.Or(s.closing.day, e.day))
			}
			return s, fields[i+1:], nil
		case "60":
			return nil, nil, errUnclosed(opening)
		}
	}
	return nil, nil, errUnclosed(opening)
}

func errUnclosed(opening mt940Field) error {
	return fmt.Errorf("the statement that opens in line %d has no closing balance (:62F:), so it is cut off; download the file again", opening.number)
}

// textAfter returns the lines of the fields that describe the entry before them. Some banks repeat the tag on every line.
func textAfter(fields []mt940Field) (lines []string) {
	for _, field := range fields {
		if field.tag != "86" && field.tag != "NS" {
			break
		}
		lines = append(lines, field.lines...)
	}
	return lines
}

func (f mt940Field) balance(known reconcile.Currency) (*balance, error) {
	found := mt940Balance.FindStringSubmatch(strings.TrimRight(f.lines[0], " \t-}"))
	if found == nil {
		return nil, fmt.Errorf("line %d: not a balance such as C260331EUR1200,00", f.number)
	}
	currency, err := reconcile.ParseCurrency(cmp.Or(found[3], string(known)))
	if err != nil {
		return nil, fmt.Errorf("line %d: its currency is %w", f.number, err)
	}
	amount, err := mt940Amount(found[4], found[1] == "D")
	if err != nil {
		return nil, fmt.Errorf("line %d: its amount: %w", f.number, err)
	}
	return &balance{reconcile.Money{Currency: currency, Amount: amount}, mt940Day(found[2])}, nil
}

func mt940Amount(text string, debit bool) (reconcile.Amount, error) {
	amount, err := reconcile.ParseAmount(strings.Replace(text, ",", ".", 1))
	if debit {
		amount = amount.Neg()
	}
	return amount, err
}

// mt940Day reads YYMMDD. Banks count interest in months of 30 days, so a day past the month's end is its last.
func mt940Day(text string) day {
	month, err := time.Parse("0601", text[:4])
	number, _ := strconv.Atoi(text[4:])
	if err != nil || month.Year() <= 1970 || number < 1 || number > 31 {
		return 0
	}
	return min(dayOf(month.AddDate(0, 0, number-1)), dayOf(month.AddDate(0, 1, -1)))
}

// bookingDay gives MMDD the year that puts it nearest to the value date.
func bookingDay(text string, value day) (nearest day) {
	distance := func(d day) day { return max(d-value, value-d) }
	year := value.start(time.UTC).Year()
	for _, tried := range []int{year, year - 1, year + 1} {
		if d := mt940Day(fmt.Sprintf("%02d%s", tried%100, text)); d != 0 && (nearest == 0 || distance(d) < distance(nearest)) {
			nearest = d
		}
	}
	return nearest
}

func (f mt940Field) entry(text []string, currency reconcile.Currency) (e entry, booked bool, err error) {
	found := mt940Line.FindStringSubmatch(strings.TrimSpace(f.lines[0]))
	if found == nil || mt940Day(found[1]) == 0 {
		return entry{}, false, fmt.Errorf("line %d: not an entry such as 2603310331C49,90NTRFNONREF", f.number)
	}
	value, mark := mt940Day(found[1]), found[3]
	e = readMT940Text(text)
	e.currency = currency
	if e.amount, err = mt940Amount(found[4], mark == "D" || mark == "RC"); err != nil {
		return entry{}, false, fmt.Errorf("line %d: its amount: %w", f.number, err)
	}
	if strings.TrimSpace(found[2]) != "" {
		e.day = bookingDay(found[2], value)
	}
	booked = e.day != 0
	e.day = cmp.Or(e.day, value)
	e.reversal = e.reversal || mark[0] == 'R' || found[5] == "NRTI"
	customers, banks, _ := strings.Cut(found[6], "//")
	e.reference = banksReference(banks)
	e.endToEndID = cmp.Or(e.endToEndID, givenReference(customers))
	supplement := tidy(f.lines[1:]...)
	if iban.MatchString(supplement) {
		e.counterpartyAccount = cmp.Or(e.counterpartyAccount, supplement)
	} else if len(text) == 0 {
		e.title = supplement
	}
	return e, booked, nil
}

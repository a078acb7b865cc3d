package statement

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"payrecon/reconcile"
)

var headerWord = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+`)

// wordsOf splits Refunded (EUR), refund_date and refundDate alike, in lower case.
func wordsOf(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(headerWord.FindAllString(name, -1), " ")))
}

var (
	refundWords = strings.Fields("refund refunds refunded erstattet erstattung erstattungsbetrag rückerstattung rückerstattungen rückerstattet " +
		"remboursé remboursement remboursements reembolso reembolsado rimborso rimborsato terugbetaald terugbetaling zwrot zwrotu zwroty zwrócono")
	chargebackWords = strings.Fields("chargeback chargebacks")
	// detailWords are in the header of a column that tells of a refund, but not its amount.
	detailWords = strings.Fields("date time at on by id reference ref number no count reason status is has datum data")
	// termWords are in the header of a column that is filled without any refund.
	termWords = strings.Fields("fee fees policy deadline window until period days eligible allowed can available remaining limit max request requested " +
		"url link non not net after before less minus without excl excluding incl including")
)

func meansMoneyBack(word string) bool {
	return slices.Contains(refundWords, word) || slices.Contains(chargebackWords, word)
}

// refundColumn is a column that is not read, though its header speaks of money that went back.
type refundColumn struct {
	index int
	// isChargeback and isDetail say that it cannot be read as the field Refunded.
	isChargeback, isDetail bool
}

// refundColumns watches such columns of a generic table. A named layout knows what its columns mean.
type refundColumns struct {
	all          []refundColumn
	found        *unreadRefundsError
	hasRefundRow bool
}

func findRefundColumns(h *header) (columns []refundColumn) {
	if header, set := h.options.Columns[Refunded.String()]; !isGeneric(h.original) || set && header == "" {
		return nil
	}
	for i, name := range h.names {
		words := wordsOf(name)
		hasAny := func(list []string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(list, word) })
		}
		c := refundColumn{index: i, isChargeback: hasAny(chargebackWords), isDetail: hasAny(detailWords)}
		// A chargeback may have been won, and a column of refunded amounts outranks their details.
		isMoot := c.isDetail && (c.isChargeback || h.reads(h.columns[Refunded]))
		if (hasAny(refundWords) || c.isChargeback) && !hasAny(termWords) && !isMoot && !h.reads(i) {
			columns = append(columns, c)
		}
	}
	return columns
}

// reads reports whether a column gives a field its value. A generic ledger takes refunds only from their own rows.
func (h *header) reads(column int) bool {
	field := slices.Index(h.columns[:], column)
	ignored := h.original == genericLedger && field == int(Refunded)
	return column >= 0 && !ignored && (field >= 0 || slices.Contains(h.fallback[:], column))
}

// unreadRefundsError says that a column shows money going back, which the rows as they are read do not.
type unreadRefundsError struct {
	place, column, remedy string
	// mappable is set if columns.refunded may be set to the column.
	mappable bool
}

func (e *unreadRefundsError) Error() string {
	return fmt.Sprintf("%s: column %s shows money that went back, but is not read; %s", e.place, quote(e.column), e.remedy)
}

// watchRefundColumns notes the first row that has more in such a column than was read of it.
func (s *scan) watchRefundColumns() {
	row, watched := &s.row, &s.refundColumns
	watched.hasRefundRow = watched.hasRefundRow || row.Effect == Refund || row.Effect == Chargeback
	if watched.found != nil || row.CreatedAt.IsZero() || row.Fragment || row.Status == reconcile.Ignored || progressOf(&row.Payment).hasFailed() {
		return
	}
	wentBack := row.Refunded.Positive() || row.Status == reconcile.Refunded || row.Status == reconcile.Disputed
	for _, c := range watched.all {
		if c.index >= len(row.cells) {
			continue
		}
		cell := strings.TrimSpace(row.cells[c.index])
		hasNumber := strings.ContainsAny(cell, "123456789")
		// The status stands for the whole amount, and the column may say that it was a part.
		mappable := hasNumber && !c.isDetail && !c.isChargeback && !s.isLedger() && s.columns[Refunded] < 0
		if mappable || !wentBack && (hasNumber || meansYes(cell)) {
			watched.found = &unreadRefundsError{fmt.Sprintf("%s: row %d", s.name, s.rows.rowNumber()), s.names[c.index], s.remedyFor(c), mappable}
			return
		}
	}
}

func meansYes(cell string) bool {
	return slices.Contains([]string{"yes", "y", "true", "x", "ja", "oui", "tak", "refunded", "full", "partial", "succeeded", "completed"}, fold(cell))
}

func (s *scan) remedyFor(c refundColumn) string {
	switch {
	case s.isLedger():
		return `no row is a refund, so export those rows too, or set columns.refunded to "" if other files have them`
	case c.isChargeback:
		return "give the row the status disputed, or rename the column if no money went back"
	case s.columns[Refunded] >= 0:
		return fmt.Sprintf("add its amounts to column %s, or rename it if no money went back", quote(s.names[s.columns[Refunded]]))
	}
	return `set columns.refunded to the header of the refunded amounts, or to "" if no money went back`
}

// verdict lets a ledger's column pass if refunds have rows too, which it then only sums up.
func (c *refundColumns) verdict() error {
	if c.found == nil || c.hasRefundRow {
		return nil
	}
	return c.found
}

// unreadColumns returns the headers of the columns that give nothing to any row.
func (t *inspectedTable) unreadColumns() (names []string) {
	for i, name := range t.header.names {
		readByName := t.reader != nil && slices.Contains(t.reader.readByName, i)
		isMark := i == 0 && t.header.Marks != nil
		if name != "" && !t.header.reads(i) && !readByName && !isMark {
			names = append(names, name)
		}
	}
	return names
}

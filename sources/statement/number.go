package statement

import (
	"errors"
	"strconv"
	"strings"

	"payrecon/reconcile"
)

var (
	errNotANumber = errors.New("not a number")
	errOtherMark  = errors.New("not written with the decimal mark that decimal_mark names")
	errFraction   = errors.New("not a whole number of the units that amount_unit names")
)

// numberReader reads the amounts of one table. The first side of its choice is the decimal point.
type numberReader struct {
	mark    choice
	scratch []byte
}

// read takes shift as the number of digits that are decimals although no mark sets them off.
func (r *numberReader) read(text string, shift int) (reconcile.Amount, error) {
	const maxQuickLength = 13
	var n int64
	mark := -1
	for i := range len(text) {
		switch c := text[i]; {
		case c-'0' <= 9:
			n = n*10 + int64(c-'0')
		case (c == '.' || c == ',') && mark < 0:
			mark = i
		default:
			return r.readAny(text, shift)
		}
	}
	decimals := len(text) - mark - 1
	switch {
	case text == "" || len(text) > maxQuickLength:
	case mark < 0:
		return reconcile.MinorUnits(n, shift), nil
	case shift == 0 && decimals != 0 && decimals != 3 && r.mark.prove(markSide(text[mark])):
		return reconcile.MinorUnits(n, decimals), nil
	}
	return r.readAny(text, shift)
}

func markSide(mark byte) side {
	if mark == '.' {
		return first
	}
	return second
}

func (r *numberReader) readAny(text string, shift int) (reconcile.Amount, error) {
	text, negative := cutSign(text)
	if mantissa, exponent, ok := strings.Cut(strings.ToUpper(text), "E"); ok {
		text, ok = expand(strings.Replace(mantissa, ",", ".", 1), exponent)
		if !ok {
			return reconcile.Amount{}, errNotANumber
		}
		whole, fraction, _ := strings.Cut(text, ".")
		return r.join(negative, whole, fraction, shift)
	}
	whole, fraction, proof := text, "", undecided
	if at := strings.LastIndexAny(text, ".,"); at >= 0 {
		proof = markSide(text[at])
		decimal := strings.IndexByte(text, text[at]) == at
		switch {
		case !decimal:
			proof = first + second - proof
		case len(text)-at == 4 && at >= 1 && at <= 3 && text[0] != '0' && allDigits(text[:at]) && allDigits(text[at+1:]):
			decimal = r.mark.assume(false) == proof
			proof = undecided
		}
		if decimal {
			whole, fraction = text[:at], text[at+1:]
		}
	}
	if !wellGrouped(whole) || !allDigits(fraction) || whole == "" && fraction == "" {
		return reconcile.Amount{}, errNotANumber
	}
	if proof != undecided && !strings.HasSuffix(text, ".") && !strings.HasSuffix(text, ",") && !r.mark.prove(proof) {
		return reconcile.Amount{}, errOtherMark
	}
	return r.join(negative, whole, fraction, shift)
}

// join makes an amount of the digits in whole and fraction.
func (r *numberReader) join(negative bool, whole, fraction string, shift int) (reconcile.Amount, error) {
	digits := r.scratch[:0]
	for range shift {
		digits = append(digits, '0')
	}
	for i := range len(whole) {
		if whole[i]-'0' <= 9 {
			digits = append(digits, whole[i])
		}
	}
	if shift > 0 && strings.Trim(fraction, "0") != "" {
		return reconcile.Amount{}, errFraction
	}
	point := len(digits) - shift
	digits = append(digits, 0)
	copy(digits[point+1:], digits[point:])
	digits[point] = '.'
	digits = append(digits, fraction...)
	r.scratch = digits
	amount, err := reconcile.ParseAmount(view(r.scratch))
	if negative {
		amount = amount.Neg()
	}
	return amount, err
}

// expand writes out a number that has an exponent. A long exponent is refused, as it would take long to write out.
func expand(mantissa, exponent string) (string, bool) {
	if n, err := strconv.Atoi(exponent); err != nil || n < -30 || n > 30 || !isPlain(mantissa) {
		return "", false
	}
	amount, err := reconcile.ParseAmount(mantissa + "e" + exponent)
	return amount.String(), err == nil
}

func cutSign(text string) (rest string, negative bool) {
	for _, sign := range [][2]string{{"-", ""}, {"\u2212", ""}, {"(", ")"}, {"", "-"}} {
		if rest, ok := strings.CutPrefix(text, sign[0]); ok {
			rest, ok = strings.CutSuffix(rest, sign[1])
			if ok {
				return strings.TrimSpace(rest), true
			}
		}
	}
	return strings.TrimPrefix(text, "+"), false
}

// wellGrouped accepts bare digits, and groups of three (or India's two) with one separator throughout.
func wellGrouped(whole string) bool {
	var separator rune
	run := 0
	for _, c := range whole {
		switch {
		case c >= '0' && c <= '9':
			run++
			continue
		case separator == 0 && strings.ContainsRune(".,'\u2019 \u00a0\u202f\u2009", c) && run >= 1 && run <= 3 && whole[0] != '0':
			separator = c
		case separator == 0 || c != separator || run < 2 || run > 3:
			return false
		}
		run = 0
	}
	return separator == 0 || run == 3
}

func allDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return true
}

// isPlain reports whether text is digits with at most one point.
func isPlain(text string) bool {
	whole, fraction, _ := strings.Cut(text, ".")
	return len(whole)+len(fraction) > 0 && allDigits(whole) && allDigits(fraction)
}

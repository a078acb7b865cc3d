package orders

import "encoding/binary"

// A numeric is sent in PostgreSQL's binary form, because writing it as text is a fifth of the server's work for a row.
// That form is four 16-bit words (the count of groups, the place of the first, the sign, the decimals to show),
// and then the groups, each of which is four decimal digits.
const (
	numericHeaderBytes = 8

	numericPositive         = 0x0000
	numericNegative         = 0x4000
	numericInfinity         = 0xd000
	numericNegativeInfinity = 0xf000
)

func wordAt(packed string, i int) uint16 { return binary.BigEndian.Uint16([]byte(packed[2*i : 2*i+2])) }

// numericSize is the length of the numeric that starts with this header.
func numericSize(header string) int { return numericHeaderBytes + 2*int(wordAt(header, 0)) }

// appendNumeric appends a numeric as PostgreSQL would write it.
func appendNumeric(text []byte, numeric string) []byte {
	switch wordAt(numeric, 2) {
	case numericPositive:
	case numericNegative:
		text = append(text, '-')
	case numericInfinity:
		return append(text, "Infinity"...)
	case numericNegativeInfinity:
		return append(text, "-Infinity"...)
	default:
		return append(text, "NaN"...)
	}
	groups, decimals := numeric[numericHeaderBytes:], int(wordAt(numeric, 3))
	// The group with this index ends at the decimal point. Groups that were not sent are zero.
	units := int(int16(wordAt(numeric, 1)))
	appendGroup := func(i int) {
		var g uint16
		if 0 <= i && i < len(groups)/2 {
			g = wordAt(groups, i)
		}
		text = append(text, '0'+byte(g/1000), '0'+byte(g/100%10), '0'+byte(g/10%10), '0'+byte(g%10))
	}

	start := len(text)
	for i := min(units, 0); i <= units; i++ {
		appendGroup(i)
	}
	first := start
	for first < len(text)-1 && text[first] == '0' {
		first++
	}
	text = append(text[:start], text[first:]...)
	if decimals == 0 {
		return text
	}

	text = append(text, '.')
	end := len(text) + decimals
	for i := units + 1; len(text) < end; i++ {
		appendGroup(i)
	}
	return text[:end]
}

// tenThousandths reads an everyday price without writing it as text: one from 0 to 99,999,999 with at most four decimals.
func tenThousandths(numeric string) (n int64, small bool) {
	groups, units := int(wordAt(numeric, 0)), int(int16(wordAt(numeric, 1)))
	if wordAt(numeric, 2) != numericPositive || units > 1 || groups > units+2 {
		return 0, false
	}
	for i := range units + 2 {
		n *= 10_000
		if i < groups {
			n += int64(wordAt(numeric[numericHeaderBytes:], i))
		}
	}
	return n, true
}

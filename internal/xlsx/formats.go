package xlsx

import (
	"strconv"
	"strings"
)

// paddings has, for each style that shows a whole number with leading zeros, how many digits it shows.
// Such a number is an id, and other programs know it with its zeros.
type paddings map[string]int

// readPaddings finds none in styles that cannot be read, since the values do not depend on them.
func (w *Workbook) readPaddings(part string) paddings {
	var styles struct {
		Formats []struct {
			ID   string `xml:"numFmtId,attr"`
			Code string `xml:"formatCode,attr"`
		} `xml:"numFmts>numFmt"`
		OfCells []struct {
			Format string `xml:"numFmtId,attr"`
		} `xml:"cellXfs>xf"`
	}
	if w.decode(part, &styles) != nil {
		return nil
	}
	const maxDigits = 30
	digits := map[string]int{}
	for _, format := range styles.Formats {
		if strings.Trim(format.Code, "0") == "" && len(format.Code) <= maxDigits {
			digits[format.ID] = len(format.Code)
		}
	}
	found := paddings{}
	for i, style := range styles.OfCells {
		if digits[style.Format] > 1 {
			found[strconv.Itoa(i)] = digits[style.Format]
		}
	}
	return found
}

func pad(number string, digits int) string {
	if number == "" || len(number) >= digits || strings.Trim(number, "0123456789") != "" {
		return number
	}
	return strings.Repeat("0", digits-len(number)) + number
}

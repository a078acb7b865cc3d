package bank

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	iban = regexp.MustCompile(`^[A-Z]{2}\d\d[A-Z0-9]{10,30}$`)

	// German and Polish banks begin with a code for the kind of business, and number the parts after a separator.
	numberedStart = regexp.MustCompile(`^(\d{3,4})?([?~^<>])\d\d`)
	sepaLabel     = regexp.MustCompile(`(EREF|KREF|MREF|CRED|DEBT|COAM|OAMT|SVWZ|ABWA|ABWE|IBAN|BIC)\+`)
	// Dutch banks name the parts between slashes.
	slashedLabel = regexp.MustCompile(`/(TRTP|EREF|PREF|IREF|MARF|CSID|CNTP|ORDP|BENM|NAME|ADDR|IBAN|BBAN|BIC|REMI|CDTRREFTP|CDTRREF|ISDT|RTRN|PURP|ULTC|ULTD|ULTB|SVCL|EXCH|CHGS|OCMT|ID)/`)
	// mBank and Knab put a colon after the names.
	colonLabel = regexp.MustCompile(`(?:^|[; /])(ID IPH|Z RACH\.|NA RACH\.|OD|DLA|TYT\.|TNR|REK|NAAM):`)
)

// readMT940Text returns what the lines of a field :86: say of an entry. Text in an unknown form is all title.
func readMT940Text(lines []string) entry {
	const width = 65
	joined := strings.Join(lines, "")
	if start := numberedStart.FindStringSubmatch(joined); start != nil {
		return readNumberedParts(joined, start[1], start[2])
	}
	if at := slashedLabel.FindStringIndex(joined); at != nil && at[0] == 0 {
		return readSlashedParts(joined)
	}
	if len(lines) > 0 && len(lines[0]) == width-len(":86:") {
		lines = slices.Concat([]string{"    " + lines[0]}, lines[1:]) // the tag counts towards the width at some banks
	}
	text := unwrap(lines, width, width)
	before, parts := labelled(text, colonLabel)
	e := entry{
		title:               tidy(text),
		counterparty:        tidy(strings.Trim(cmp.Or(parts["OD"], parts["DLA"], parts["NAAM"]), "; ")),
		counterpartyAccount: tidy(strings.Trim(cmp.Or(parts["Z RACH."], parts["NA RACH."], parts["REK"]), "; ")),
	}
	if title, ok := parts["TYT."]; ok {
		e.title = tidy(strings.Trim(title, "; "))
	} else if parts["REK"] != "" && parts["NAAM"] != "" {
		e.title = tidy(before)
	}
	return e
}

// labelled cuts a text at the labels, whose name is the pattern's first group. Parts with the same name are joined.
func labelled(text string, label *regexp.Regexp) (before string, parts map[string]string) {
	const maxLabels = 100
	places := label.FindAllStringSubmatchIndex(text, maxLabels)
	parts = map[string]string{}
	end := len(text)
	for _, at := range slices.Backward(places) {
		name := text[at[2]:at[3]]
		parts[name] = strings.TrimSpace(text[at[1]:end] + " " + parts[name])
		end = at[0]
	}
	return text[:end], parts
}

func readNumberedParts(text, code, separator string) entry {
	const leastWidth, mostWidth = 27, 35
	var titles, names []string
	var e entry
	var kind string
	last := new([]string)
	for _, part := range strings.Split(text, separator)[1:] {
		number, value := part[:min(2, len(part))], part[min(2, len(part)):]
		switch {
		case len(digitRuns(number, 2)) == 0:
			// The separator is a character of the text.
			if n := len(*last); n > 0 && len((*last)[n-1]) < maxText {
				(*last)[n-1] += separator + part
			}
		case number[0] == '2' || number >= "60" && number <= "65":
			titles = append(titles, value)
			last = &titles
		case number == "32" || number == "33":
			names = append(names, value)
			last = &names
		case number == "31" || number == "38":
			e.counterpartyAccount = cmp.Or(tidy(value), e.counterpartyAccount)
		case number == "00":
			kind = value
		}
	}
	e.title, e.endToEndID = readSEPALabels(unwrap(titles, leastWidth, mostWidth))
	e.title = cmp.Or(e.title, tidy(kind))
	e.counterparty = tidy(unwrap(names, leastWidth, mostWidth))
	// These German codes are for returned direct debits and transfers.
	e.reversal = separator == "?" && slices.Contains([]string{"108", "109", "159", "181", "184"}, code)
	return e
}

// readSEPALabels takes the title out of a text such as EREF+17SVWZ+Order 1042.
func readSEPALabels(text string) (title, endToEndID string) {
	if !strings.Contains(text, "+") {
		return tidy(text), ""
	}
	before, parts := labelled(text, sepaLabel)
	return tidy(before, parts["SVWZ"]), givenReference(parts["EREF"])
}

func readSlashedParts(text string) entry {
	_, parts := labelled(text, slashedLabel)
	clean := func(value string) string { return tidy(strings.Trim(value, "/ ")) }
	e := entry{
		endToEndID: givenReference(clean(parts["EREF"])), creditorRef: clean(parts["CDTRREF"]),
		counterparty: clean(parts["NAME"]), counterpartyAccount: clean(cmp.Or(parts["IBAN"], parts["BBAN"])),
	}
	_, e.reversal = parts["RTRN"]
	// ING writes the account, its bank, the name and the town in one part.
	if party := strings.Split(parts["CNTP"], "/"); len(party) > 2 {
		e.counterpartyAccount, e.counterparty = tidy(party[0]), tidy(party[2])
	}
	if reference, structured := strings.CutPrefix(parts["REMI"], "STRD/"); structured {
		_, reference, _ = strings.Cut(reference, "/") // after its issuer
		e.creditorRef = clean(reference)
	} else {
		e.title = clean(strings.TrimPrefix(parts["REMI"], "USTD/"))
	}
	return e
}

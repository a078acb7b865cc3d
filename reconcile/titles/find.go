package titles

import (
	"regexp"
	"slices"
	"strings"
)

// Strength is how far a mention can be trusted.
type Strength uint8

const (
	// Hint is a number that more likely means something else, such as a part of a date. It is only ever suggested.
	Hint Strength = iota
	// Bare is digits that may as well be a house number or another firm's invoice. It counts only if the amount agrees.
	Bare
	// Broken is a whole number that could be read in another way, as when a space stands within its digits. It too needs the amount.
	Broken
	// Full counts whatever the amount.
	Full
)

// Mention is a place in a transfer's texts that has an order's number.
type Mention struct {
	Order    int
	Strength Strength
	// Qualified is set when the number has a suffix, so that a person should read it.
	Qualified bool
	// Checked is set when check digits show that the number has no typo.
	Checked bool
	at      span
}

// Texts are what a transfer says.
type Texts struct {
	Title string
	// CreditorRef is the structured reference, which the payer copies from the shop.
	CreditorRef string
	// EndToEndID is the payer's own reference, so digits alone mean nothing in it.
	EndToEndID string
}

// Finder searches an Index. It keeps its memory from one title to the next, so each goroutine needs its own.
type Finder struct {
	index         *Index
	pattern       *regexp.Regexp
	title, number text
	buffer        key
}

// Finder takes a pattern, or nil. The pattern's first group, or else all that it matches, is certainly an order's number.
func (x *Index) Finder(pattern *regexp.Regexp) *Finder { return &Finder{index: x, pattern: pattern} }

// Find returns every mention. An order may have several.
func (f *Finder) Find(texts Texts) []Mention {
	found := f.scan(texts.Title)
	// Each text gets positions of its own, so that mentions in two of them never overlap.
	offset := 0
	add := func(more []Mention) {
		offset += longestText
		for _, m := range more {
			m.at = span{m.at.from + offset, m.at.to + offset}
			found = append(found, m)
		}
	}
	add(slices.DeleteFunc(f.scan(texts.EndToEndID), func(m Mention) bool { return m.Strength < Broken || f.title.onlyDigits(m.at) }))
	if payload, ok := creditorsPayload(texts.CreditorRef); ok {
		add(checked(f.scan(payload)))
	} else {
		add(f.scan(texts.CreditorRef))
	}
	for _, payload := range creditorsPayloadsIn(texts.Title) {
		add(checked(f.scan(payload)))
	}
	if f.pattern != nil {
		for _, groups := range f.pattern.FindAllStringSubmatch(texts.Title+"\n"+texts.CreditorRef, -1) {
			add(f.stated(groups[min(1, len(groups)-1)]))
		}
	}
	return found
}

func checked(mentions []Mention) []Mention {
	for i := range mentions {
		mentions[i].Checked = true
	}
	return mentions
}

// stated looks up text that is known to be an order's number.
func (f *Finder) stated(written string) (found []Mention) {
	f.title.read(written)
	f.buffer = keyOf(f.buffer, f.title.chars)
	f.index.each(f.buffer, &f.number, func(order int, _ bool) {
		found = append(found, Mention{Order: order, Strength: Full, at: f.title.whole()})
	})
	return settleOverlaps(found)
}

func (f *Finder) scan(written string) (found []Mention) {
	t := &f.title
	t.read(written)
	for from := range t.chars {
		if t.joints[from] == glued && !f.prefixEndsWord(from) {
			continue
		}
		f.buffer = f.buffer[:0]
		for to := from + 1; to <= min(len(t.chars), from+longestNumber) && len(f.buffer) <= f.index.longest; to++ {
			f.buffer = f.buffer.with(t.chars[to-1])
			if t.joints[to] == glued {
				continue
			}
			at := span{from, to}
			f.index.each(f.buffer, &f.number, func(order int, whole bool) {
				if strength, ok := judge(t, at, &f.number, whole); ok {
					found = append(found, Mention{Order: order, Strength: strength, at: at})
				}
			})
		}
	}
	found = settleOverlaps(found)
	t.qualify(found)
	return found
}

// prefixEndsWord reports whether a prefix follows another word without a space, as when the bank has joined two lines.
func (f *Finder) prefixEndsWord(at int) bool {
	t := &f.title
	return !t.digit[at] && slices.ContainsFunc(f.index.prefixes, func(prefix string) bool { return startsWith(t.chars[at:], prefix) }) &&
		t.runBefore(at).length() >= shortestPrefix
}

// A number with fewer digits than fewestDigits, or a code shorter than shortestCode, turns up in titles by chance.
const fewestDigits, shortestCode = 4, 5

// judge says how far a part of a title that has the key of a number can be taken for it.
func judge(title *text, at span, number *text, whole bool) (Strength, bool) {
	if title.onlyDigits(at) {
		return judgeDigits(title, at, number, whole), true
	}
	// Keys leave out zeros, and with them the letter O, so the letters themselves are compared here.
	written, letters := title.chars[at.from:at.to], partsOf(number)[1].from
	samePrefix := letters > 0 && len(written) > letters && slices.Equal(written[:letters], number.chars[:letters])
	if !whole || !samePrefix && !slices.Equal(written, number.chars) {
		return 0, false
	}
	standsAlone := title.joints[at.from] >= mark && title.joints[at.to] >= mark
	switch {
	case number.countDigits(number.whole()) == 0:
		// A code of letters may be a word or a name.
		return Bare, standsAlone
	case !samePrefix && !standsAlone:
		// Where letters and digits alternate, a change from one to the other does not end a code.
		return Hint, true
	case at.length() < shortestCode && !title.isNamed(at):
		return Bare, true
	case title.breaks(at)&^number.breaks(number.whole()) != 0,
		title.joints[at.from] == glued,
		title.joints[at.to] == change && title.chars[at.to] == '0',
		!samePrefix && slices.Contains(title.joints[at.from+1:at.to], space):
		return Broken, true
	}
	return Full, true
}

func judgeDigits(title *text, at span, number *text, whole bool) Strength {
	digits := title.chars[at.from:at.to]
	named := title.isNamed(at)
	strange := title.breaks(at)&^number.breaks(number.whole()) != 0
	ownNumber := whole && number.onlyDigits(number.whole())
	switch {
	case whole && !ownNumber, title.continuesNumber(at, strange), title.hasOtherLabel(at):
		return Hint
	case strange && (slices.Contains(title.joints[at.from+1:at.to], mark) || at.length() <= fewestDigits && !named):
		return Hint
	case !title.followsOrderWord(at.from) && (isYear(digits) || len(keyOf(nil, digits)) < fewestDigits && !named):
		return Hint
	case ownNumber && named && !strange && at.length() >= min(fewestDigits, len(number.chars)):
		return Full
	}
	return Bare
}

func isYear(digits []rune) bool {
	return len(digits) == 4 && digits[0] == '2' && digits[1] == '0' && digits[2] <= '3'
}

// isNamed reports whether the part is all of the text, or follows a word for "order".
func (t *text) isNamed(at span) bool { return at == t.whole() || t.followsOrderWord(at.from) }

// continuesNumber reports whether the digits are a part of a date, an amount, a postcode or a telephone number.
// Two numbers of one length are taken for a list.
func (t *text) continuesNumber(at span, spaced bool) bool {
	joins := func(j joint) bool { return j == mark || spaced }
	if before := t.runBefore(at.from); at.from > 0 && t.digit[before.from] && joins(t.joints[at.from]) && before.length() != at.length() {
		return true
	}
	after := span{at.to, at.to}
	for after.to < len(t.chars) && t.digit[after.to] && (after.to == at.to || t.joints[after.to] == glued) {
		after.to++
	}
	return after.length() > 0 && joins(t.joints[at.to]) && after.length() != at.length()
}

// settleOverlaps weakens the mentions that read one place in several ways, and drops the digits within a whole number.
func settleOverlaps(found []Mention) []Mention {
	if len(found) < 2 {
		return found
	}
	var settled []Mention
	for _, m := range found {
		within, rivalled := false, false
		for _, other := range found {
			if other.Strength >= Broken && other.at.overlaps(m.at) && other != m {
				within = within || m.Strength < Broken
				rivalled = rivalled || other.Order != m.Order
			}
		}
		if rivalled {
			m.Strength = min(m.Strength, Broken)
		}
		if !within {
			settled = append(settled, m)
		}
	}
	return settled
}

// creditorsPayload is the shop's own part of an ISO 11649 reference, such as 10234 of RF68 1023 4, if its check digits are right.
func creditorsPayload(reference string) (string, bool) {
	const head, longest = len("RF00"), 25
	reference = strings.ToUpper(strings.ReplaceAll(reference, " ", ""))
	if !strings.HasPrefix(reference, "RF") || len(reference) <= head || len(reference) > longest {
		return "", false
	}
	remainder := 0
	for _, c := range reference[head:] + reference[:head] {
		switch {
		case '0' <= c && c <= '9':
			remainder = (remainder*10 + int(c-'0')) % 97
		case 'A' <= c && c <= 'Z':
			remainder = (remainder*100 + int(c-'A') + 10) % 97
		default:
			return "", false
		}
	}
	return reference[head:], remainder == 1
}

// creditorsPayloadsIn finds the references that a payer typed into the title, as one word or in groups of four.
func creditorsPayloadsIn(title string) (payloads []string) {
	if !strings.Contains(title, "RF") && !strings.Contains(title, "rf") {
		return nil
	}
	const group = 4
	words := strings.Fields(title)
	for i := range words {
		reference, longest := "", ""
		for _, word := range words[i:min(i+7, len(words))] {
			reference += word
			if payload, ok := creditorsPayload(reference); ok {
				longest = payload
			}
			if len(word) != group {
				break
			}
		}
		if longest != "" {
			payloads = append(payloads, longest)
		}
	}
	return payloads
}

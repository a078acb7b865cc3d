package titles

import "slices"

// qualify weakens the mentions whose surroundings say that the money may be for something else.
func (t *text) qualify(found []Mention) {
	if len(found) == 0 {
		return
	}
	denies := t.hasWord(denyingWords)
	for i := range found {
		m := &found[i]
		tail := t.tailAfter(m.at, found)
		m.Qualified = tail.length() > 0
		switch {
		case denies && t.isDenied(m.at), t.isPostcode(m.at):
			m.Strength = Hint
		case tail.length() > 0 && (tail.length() <= longestSuffix || t.digit[tail.from]):
			m.Strength = min(m.Strength, Broken)
		}
	}
}

// runAfter is the letters or the digits that begin at a position. It is empty at the end of the text.
func (t *text) runAfter(at int) span {
	to := min(at+1, len(t.chars))
	for t.joints[to] == glued {
		to++
	}
	return span{at, to}
}

func (t *text) hasWord(list []string) bool {
	for word := t.runAfter(0); word.length() > 0; word = t.runAfter(word.to) {
		if !t.digit[word.from] && t.isOneOf(word, list) {
			return true
		}
	}
	return false
}

// isDenied is true of the number in "not for order 10234".
func (t *text) isDenied(at span) bool {
	for word := t.runBefore(at.from); word.length() > 0 && !slices.Contains(t.commas, word.to); word = t.runBefore(word.from) {
		if t.isOneOf(word, denyingWords) {
			return true
		}
		if !t.isOneOf(word, linkingWords) && !t.isOneOf(word, orderWords) && !t.isOneOf(word, numberWords) {
			break
		}
	}
	return false
}

const longestSuffix = 3

// tailAfter is what may make a number another one, as in ORD-10234-2 and ORD-10234B. A number that follows in a list is no tail.
func (t *text) tailAfter(at span, all []Mention) span {
	next := t.runAfter(at.to)
	inList := slices.ContainsFunc(all, func(m Mention) bool { return m.at.from == at.to && m.Strength > Hint })
	switch joint := t.joints[at.to]; {
	case inList || slices.Contains(t.commas, at.to):
	case joint == change,
		joint == mark && (next.length() <= longestSuffix || t.digit[next.from]),
		next.length() == 1 && next.to == len(t.chars):
		return next
	}
	return span{}
}

// isPostcode is true of the digits in "Anna Nowak, 10234 Berlin". They must follow a comma, and not continue a list of numbers.
func (t *text) isPostcode(at span) bool {
	const longest = 5
	town := t.runAfter(at.to)
	return at.from > 0 && at.length() <= longest && t.onlyDigits(at) && slices.Contains(t.commas, at.from) && !t.digit[at.from-1] &&
		town.length() > longestSuffix && !t.digit[town.from] && !slices.Contains(t.commas, at.to)
}

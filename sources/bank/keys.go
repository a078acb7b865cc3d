package bank

import (
	"math"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"payrecon/reconcile"
)

// A title is indexed by every run of four to six digits within its numbers, so that any part of a number can be sought.
const shortestNumberKey, longestNumberKey = 4, 6

func referenceKey(reference string) uint64 { return xxhash.Sum64String(reference) }
func numberKey(digits string) uint64       { return xxhash.Sum64String("#" + digits) }

func partyKey(folded string, credit bool) uint64 {
	return xxhash.Sum64String(strconv.FormatBool(credit) + "party" + folded)
}

func (e *entry) partyKeys() (keys []uint64) {
	for _, party := range [...]string{reconcile.FoldReference(e.counterpartyAccount), reconcile.FoldName(e.counterparty)} {
		if party != "" {
			keys = append(keys, partyKey(party, e.amount.Positive()))
		}
	}
	return keys
}

// soughtKey is a key of every entry whose search text holds the folded text. There is none for a text with only short numbers.
func soughtKey(folded string) (key uint64, ok bool) {
	var longest string
	for _, number := range digitRuns(folded, shortestNumberKey) {
		if len(number) >= len(longest) {
			longest = number
		}
	}
	return numberKey(longest[max(0, len(longest)-longestNumberKey):]), longest != ""
}

// indexKeys returns the keys of a file's entries: their references, and all else by which they are sought.
func indexKeys(statements []*accountStatement) (references, others []uint64) {
	seen := newDigitsSet()
	for e := range entriesOf(statements) {
		if e.reference != "" {
			references = append(references, referenceKey(e.reference))
		}
		others = append(others, e.reversalKeys(e.reversal)...)
		others = append(others, e.partyKeys()...)
		for _, number := range digitRuns(e.searchText(), shortestNumberKey) {
			for length := shortestNumberKey; length <= longestNumberKey; length++ {
				for start := 0; start+length <= len(number); start++ {
					if digits := number[start : start+length]; seen.add(digits) {
						others = append(others, numberKey(digits))
					}
				}
			}
		}
	}
	slices.Sort(references)
	slices.Sort(others)
	return slices.Compact(references), slices.Compact(others)
}

// digitsSet has a bit for each run of up to longestNumberKey digits. A long file repeats most of them many times.
type digitsSet []uint64

func newDigitsSet() digitsSet { return make(digitsSet, 2*int(math.Pow10(longestNumberKey))/64+1) }

// add reports whether the digits are new.
func (s digitsSet) add(digits string) bool {
	n := 1 // so that leading zeros count
	for i := range len(digits) {
		n = 10*n + int(digits[i]-'0')
	}
	word, bit := &s[n/64], uint64(1)<<(n%64)
	isNew := *word&bit == 0
	*word |= bit
	return isNew
}

// daysToCancel is how soon a reversal must follow for its amount alone to say what it undoes.
const daysToCancel = 5

// reversalKeys are signs that a reversal shares with what it undoes. Each is entered in the index under its own side,
// and looks for the keys of the other.
func (e *entry) reversalKeys(ofReversal bool) (keys []uint64) {
	side := strconv.FormatBool(ofReversal)
	add := func(kind, value string) {
		if value != "" {
			keys = append(keys, xxhash.Sum64String(side+kind+value))
		}
	}
	amount := e.amount.Abs().String() + " "
	add("end to end", e.endToEndID)
	add("reference"+amount, e.reference)
	add("account"+amount, asciiKey(e.counterpartyAccount))
	numbers := digitRuns(e.title+" "+e.creditorRef, 3)
	earliest := e.day
	if e.reversal {
		earliest -= daysToCancel
	} else if len(numbers) > 1 {
		numbers = []string{slices.MaxFunc(numbers, func(a, b string) int { return len(a) - len(b) })}
	}
	for _, number := range numbers {
		add("number"+amount, number)
	}
	for d := earliest; d <= e.day; d++ {
		add("day"+amount, strconv.Itoa(int(d)))
	}
	return keys
}

// textFinder tells whether a search text holds one of many texts, in a time that does not grow with their number.
type textFinder struct {
	texts   map[string]bool
	lengths []int
}

func newTextFinder(texts []string) textFinder {
	f := textFinder{texts: map[string]bool{}}
	for _, text := range texts {
		if folded := reconcile.FoldReference(text); folded != "" {
			f.texts[folded] = true
			f.lengths = append(f.lengths, len(folded))
		}
	}
	slices.Sort(f.lengths)
	f.lengths = slices.Compact(f.lengths)
	return f
}

func (f textFinder) finds(e *entry) bool {
	if len(f.texts) == 0 {
		return false
	}
	text := e.searchText()
	for _, length := range f.lengths {
		for start := 0; start+length <= len(text); start++ {
			if f.texts[text[start:start+length]] {
				return true
			}
		}
	}
	return false
}

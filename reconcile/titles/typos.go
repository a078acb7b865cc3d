package titles

import "slices"

const (
	digits        = "0123456789"
	digitsLetters = digits + "ABCDEFGHIJKLMNPQRSTUVWXYZ"
	// mostWords bounds the work on a title that is full of numbers.
	mostWords = 12
)

// Mistyped returns the orders whose number is one slip away from a word of the title: a character that is
// wrong, lacking or extra, or two that have changed places.
func (f *Finder) Mistyped(title string) (orders []int) {
	t := &f.title
	t.read(title)
	try := func(chars []rune) {
		f.buffer = keyOf(f.buffer, chars)
		f.index.each(f.buffer, &f.number, func(order int, _ bool) { orders = append(orders, order) })
	}
	words := numbersIn(t)
	for _, word := range words[:min(len(words), mostWords)] {
		alphabet := digitsLetters
		if t.onlyDigits(word) {
			alphabet = digits
		}
		slips(t.chars[word.from:word.to], alphabet, try)
	}
	slices.Sort(orders)
	return slices.Compact(orders)
}

// numbersIn are the runs of digits, and the words that have both digits and letters.
func numbersIn(t *text) (words []span) {
	const shortest = fewestDigits - 1
	run, word := 0, 0
	for to := 1; to <= len(t.chars); to++ {
		if t.joints[to] == glued {
			continue
		}
		if t.digit[run] && to-run >= shortest && to-run <= longestNumber && !isYear(t.chars[run:to]) {
			words = append(words, span{run, to})
		}
		if t.joints[to] >= mark {
			if word < run && to-word >= shortest && to-word <= longestNumber {
				words = append(words, span{word, to})
			}
			word = to
		}
		run = to
	}
	return words
}

func slips(word []rune, alphabet string, try func([]rune)) {
	changed := make([]rune, 0, len(word)+1)
	replace := func(from, to int, with ...rune) {
		changed = append(append(append(changed[:0], word[:from]...), with...), word[to:]...)
		try(changed)
	}
	for i := 0; i <= len(word); i++ {
		for _, c := range alphabet {
			replace(i, i, c)
			if i < len(word) && c != word[i] {
				replace(i, i+1, c)
			}
		}
		if i < len(word) {
			replace(i, i+1)
		}
		if i+1 < len(word) && word[i] != word[i+1] {
			replace(i, i+2, word[i+1], word[i])
		}
	}
}

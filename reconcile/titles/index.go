// Package titles finds a shop's order numbers in what buyers write on a bank transfer. It reads nothing and changes nothing.
//
// A title is cut wherever a number could begin or end, and each part is looked up among the shop's own numbers, so no pattern is
// needed. A mention says how far it can be trusted, and Choose decides from the mentions and the amount.
package titles

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strings"
)

// longestNumber has room for a UUID with a prefix.
const longestNumber = 48

// Index holds order numbers. Once they are added, it is safe for concurrent use.
// It holds no pointer for each number, so that a million of them cost the garbage collector nothing.
type Index struct {
	numbers []number
	// written has the numbers' texts, one after the other.
	written strings.Builder
	// slots is a hash table with open addressing, which costs a million orders less than half the memory of a map.
	slots   []slot
	used    int
	seed    maphash.Seed
	lengths [4*longestNumber + 1]bool
	longest int
	// prefixes are the letters that numbers begin with, as far as they are long enough to be found at the end of another word.
	prefixes []string
	forms    []form

	// scratch is the number that was read last, and scratchOf is how it is written.
	scratch   text
	scratchOf string
	buffer    key
}

type number struct {
	end   uint32 // of its text
	order int32
}

type slot struct {
	hash   uint32
	number int32 // from 1
}

// keysPerNumber is the usual count: the whole number, and its digits.
const keysPerNumber = 2

// NewIndex has room for about so many numbers, and grows beyond that.
func NewIndex(numbers int) *Index {
	x := &Index{slots: make([]slot, 64), seed: maphash.MakeSeed()}
	x.Grow(numbers)
	return x
}

// Grow makes room for about so many more numbers.
func (x *Index) Grow(numbers int) {
	x.numbers = slices.Grow(x.numbers, numbers)
	if x.isFull(x.used + keysPerNumber*numbers) {
		x.resize(2 * (x.used + keysPerNumber*numbers))
	}
}

func (x *Index) isFull(keys int) bool { return 3*keys >= 2*len(x.slots) }

func (x *Index) resize(slots int) {
	old := x.slots
	x.slots = make([]slot, slots)
	for _, s := range old {
		if s.number != 0 {
			x.put(s)
		}
	}
}

// Add files a number under which buyers may know an order. An order may have several, and orders may share one.
func (x *Index) Add(written string, order int) {
	t := x.read(written)
	if len(t.chars) == 0 || len(t.chars) > longestNumber {
		return
	}
	if len(x.numbers) == 0 {
		x.written.Grow(cap(x.numbers) * len(written))
	}
	x.written.WriteString(written)
	x.numbers = append(x.numbers, number{uint32(x.written.Len()), int32(order)}) //nolint:gosec // no memory holds so many orders
	parts := partsOf(t)
	for _, part := range parts {
		x.buffer = keyOf(x.buffer, t.chars[part.from:part.to])
		if len(x.buffer) > 0 {
			x.file(x.buffer)
		}
	}
	x.notePrefix(t.chars[:parts[1].from])
	if parts[1].length() > 0 || t.onlyDigits(t.whole()) {
		x.noteForm(written)
	}
}

// read spares a second reading of a number that is sought and then added.
func (x *Index) read(written string) *text {
	if written != x.scratchOf {
		x.scratch.read(written)
		x.scratchOf = written
	}
	return &x.scratch
}

// Exactly returns the orders that were added with this very number. Like Add, it is not safe for concurrent use.
func (x *Index) Exactly(written string) (orders []int) {
	x.buffer = keyOf(x.buffer, x.read(written).chars)
	x.filed(x.buffer, func(number string, order int) {
		if number == written {
			orders = append(orders, order)
		}
	})
	return orders
}

// partsOf are the ways to write a number: whole, without its prefix, and as its serial number alone. Those that it lacks are empty.
// ZAM/2026/0451 has all three.
func partsOf(t *text) (parts [3]span) {
	parts[0] = t.whole()
	end := len(t.chars)
	digits := end
	for digits > 0 && t.digit[digits-1] {
		digits--
	}
	if digits == end || t.countDigits(span{0, digits}) > 0 {
		// A code such as K7X2M has no prefix to leave out.
		return parts
	}
	if digits > 0 {
		parts[1] = span{digits, end}
	}
	if last := t.runBefore(end); last.from > digits && last.length() >= fewestDigits && !isYear(t.chars[last.from:]) {
		parts[2] = last
	}
	return parts
}

// The lowest bits of a hash are those of the key's last character, and are added to its place. Numbers that count up then
// lie side by side, which spares nine in ten of the waits for memory.
const lastBits = 0xf

func (x *Index) hash(k key) uint32 {
	last := len(k) - 1
	return uint32(maphash.Bytes(x.seed, k[:last]))&^lastBits | uint32(k[last]&lastBits)
}

// place is the first slot to try for a hash.
func (x *Index) place(hash uint32) int {
	room := uint64(len(x.slots) - lastBits)
	return int(uint64(hash&^lastBits)*room>>32) + int(hash&lastBits)
}

func (x *Index) after(at int) int {
	if at+1 == len(x.slots) {
		return 0
	}
	return at + 1
}

func (x *Index) file(k key) {
	if x.isFull(x.used) {
		x.resize(2 * len(x.slots))
	}
	x.put(slot{x.hash(k), int32(len(x.numbers))})
	x.used++
	x.lengths[len(k)] = true
	x.longest = max(x.longest, len(k))
}

// mostAlike bounds the orders under one key. A number that so many share, such as a constant in the shop's query, decides nothing.
const mostAlike = 2 * mostDoubtful

func (x *Index) put(s slot) {
	at := x.place(s.hash)
	for alike := 0; x.slots[at].number != 0; at = x.after(at) {
		if x.slots[at].hash == s.hash {
			alike++
		}
		if alike == mostAlike {
			return
		}
	}
	x.slots[at] = s
}

const shortestPrefix, mostPrefixes = 3, 16

func (x *Index) notePrefix(letters []rune) {
	if len(letters) < shortestPrefix || len(x.prefixes) == mostPrefixes {
		return
	}
	for _, known := range x.prefixes {
		if startsWith(letters, known) {
			return
		}
	}
	x.prefixes = append(x.prefixes, string(letters))
}

func startsWith(chars []rune, prefix string) bool {
	i := 0
	for _, c := range prefix {
		if i == len(chars) || chars[i] != c {
			return false
		}
		i++
	}
	return true
}

// filed calls found for the numbers under the key, and rarely for another.
func (x *Index) filed(k key, found func(written string, order int)) {
	if len(k) > x.longest || !x.lengths[len(k)] {
		return
	}
	hash := x.hash(k)
	for at := x.place(hash); x.slots[at].number != 0; at = x.after(at) {
		if x.slots[at].hash != hash {
			continue
		}
		i := x.slots[at].number - 1
		var start uint32
		if i > 0 {
			start = x.numbers[i-1].end
		}
		found(x.written.String()[start:x.numbers[i].end], int(x.numbers[i].order))
	}
}

// each calls found for every number that has the key, with the number read into t. whole is false if the key is only a part of it.
func (x *Index) each(k key, t *text, found func(order int, whole bool)) {
	x.filed(k, func(written string, order int) {
		var room [longestNumber]byte
		t.read(written)
		for i, part := range partsOf(t) {
			if bytes.Equal(keyOf(room[:], t.chars[part.from:part.to]), k) {
				found(order, i == 0)
				return
			}
		}
	})
}

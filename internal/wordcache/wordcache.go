// Package wordcache spares the readers of long tables a decision for each row.
package wordcache

import "strings"

// Cache remembers what the few distinct words of a column mean.
type Cache[T any] struct {
	// recent is found by a word's length and ends, which is quicker than hashing all of it.
	recent [32]cached[T]
	all    map[string]cached[T]
}

type cached[T any] struct {
	word    string
	meaning *T
}

// Get passes decide a copy of the word, which it may keep.
func (c *Cache[T]) Get(word string, decide func(string) T) *T {
	slot := len(word)
	if word != "" {
		slot += 5*int(word[0]) + int(word[len(word)-1])
	}
	recent := &c.recent[slot%len(c.recent)]
	if recent.meaning == nil || recent.word != word {
		*recent = c.find(word, decide)
	}
	return recent.meaning
}

func (c *Cache[T]) find(word string, decide func(string) T) cached[T] {
	const mostWords = 4096
	if known, ok := c.all[word]; ok {
		return known
	}
	own := strings.Clone(word)
	meaning := decide(own)
	if c.all == nil {
		c.all = map[string]cached[T]{}
	}
	if len(c.all) < mostWords {
		c.all[own] = cached[T]{own, &meaning}
	}
	return cached[T]{own, &meaning}
}

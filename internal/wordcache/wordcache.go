// Package wordcache spares the readers of long tables a decision for each row.
package wordcache

import "strings"

// Cache remembers what the few distinct words of a column mean.
type Cache[T any] struct {
	common []cached[T] // searched in order, which beats a map for a handful
	others map[string]*T
}

type cached[T any] struct {
	word    string
	meaning *T
}

// Get passes decide a copy of the word, which it may keep.
func (c *Cache[T]) Get(word string, decide func(string) T) *T {
	const maxCommon, maxOthers = 8, 4096
	for i := range c.common {
		if c.common[i].word == word {
			return c.common[i].meaning
		}
	}
	if meaning, ok := c.others[word]; ok {
		return meaning
	}
	own := strings.Clone(word)
	meaning := decide(own)
	switch {
	case len(c.common) < maxCommon:
		c.common = append(c.common, cached[T]{own, &meaning})
	case c.others == nil:
		c.others = map[string]*T{own: &meaning}
	case len(c.others) < maxOthers:
		c.others[own] = &meaning
	}
	return &meaning
}

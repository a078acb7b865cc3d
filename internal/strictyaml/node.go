package strictyaml

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// Node is a value and its place. As a field of a struct, it keeps the value for decoding later.
type Node struct {
	Key  string // blank for the top of the file and for an item of a list
	Line int

	file      string
	path      string
	value     *yaml.Node // nil if absent
	lookupEnv func(string) (string, bool)
}

// Errorf reports a fault at this place.
func (n Node) Errorf(format string, args ...any) error {
	return &Error{n.file, n.Line, n.path, fmt.Errorf(format, args...)}
}

// Named changes what errors call this place.
func (n Node) Named(path string) Node {
	n.path = path
	return n
}

// Blank reports whether the value is absent or null.
func (n Node) Blank() bool  { return isBlank(n.value) }
func (n Node) IsList() bool { return n.is(yaml.SequenceNode) }

func (n Node) is(kind yaml.Kind) bool { return n.value != nil && n.value.Kind == kind }
func isBlank(value *yaml.Node) bool   { return value == nil || value.ShortTag() == "!!null" }

func (n Node) child(key string, line int, value *yaml.Node) Node {
	n.Key = key
	n.Line = line
	n.value = value
	if value != nil && value.Alias != nil {
		n.value = value.Alias
	}
	if n.path != "" && key != "" {
		n.path += "."
	}
	n.path += keyForError(key)
	return n
}

// keyForError cuts a key where it stops looking like one. After a forgotten space or colon the rest is a value, which may be a secret.
func keyForError(key string) string {
	if i := strings.IndexFunc(key, func(r rune) bool { return r == ':' || r == '=' || r == ' ' || !unicode.IsPrint(r) }); i >= 0 {
		return key[:i] + "…"
	}
	return key
}

// At follows a path of keys joined by dots. An absent place has the line of the nearest one above it.
func (n Node) At(path string) Node {
	for key := range strings.SplitSeq(path, ".") {
		entries, _ := n.Entries() // a value that is no mapping has no keys
		if i := slices.IndexFunc(entries, func(e Node) bool { return e.Key == key }); i >= 0 {
			n = entries[i]
		} else {
			n = n.child(key, n.Line, nil)
		}
	}
	return n
}

// Items returns the values of a list. A single value counts as a list of one.
func (n Node) Items() []Node {
	if n.Blank() {
		return nil
	}
	if !n.IsList() {
		return []Node{n}
	}
	items := make([]Node, len(n.value.Content))
	for i, value := range n.value.Content {
		items[i] = n.child("", value.Line, value)
	}
	return items
}

// Entries returns the values of a mapping in order, followed by those that `<<` merges in.
func (n Node) Entries() ([]Node, error) {
	var entries []Node
	taken, visited := map[string]bool{}, map[*yaml.Node]bool{}
	var collect func(from Node) error
	collect = func(from Node) error {
		if from.Blank() || visited[from.value] {
			return nil
		}
		visited[from.value] = true
		if !from.is(yaml.MappingNode) {
			return from.Errorf("expected `key: value` pairs, one a line and with a space after each colon")
		}
		var merged []Node
		lines := map[string]int{}
		for pair := range slices.Chunk(from.value.Content, 2) {
			entry := n.child(pair[0].Value, pair[0].Line, pair[1])
			switch {
			case pair[0].Kind != yaml.ScalarNode:
				return entry.Errorf("a key must be plain text; put it in quotes")
			case strings.HasPrefix(entry.Key, "\u00a0"):
				return n.child("", entry.Line, nil).Errorf("a no-break space indents this line; retype it with ordinary spaces")
			case lines[entry.Key] > 0:
				return entry.Errorf("already set on line %d; keep one of the two", lines[entry.Key])
			case pair[0].ShortTag() == "!!merge":
				merged = entry.Items()
			case !taken[entry.Key]:
				entries = append(entries, entry)
				taken[entry.Key] = true
			}
			lines[entry.Key] = entry.Line
		}
		for _, other := range merged {
			if err := collect(other); err != nil {
				return err
			}
		}
		return nil
	}
	if err := collect(n); err != nil {
		return nil, err
	}
	return entries, nil
}

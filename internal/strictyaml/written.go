package strictyaml

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// Written is the value as it stands in the file. Its variables are not expanded, since they may hold secrets.
func (n Node) Written() string {
	var parts []string
	switch {
	case n.Blank():
	case n.is(yaml.ScalarNode):
		return n.value.Value
	case n.IsList():
		for _, item := range n.Items() {
			parts = append(parts, item.Written())
		}
	default:
		entries, _ := n.Entries() // decoding has reported any fault
		for _, entry := range entries {
			parts = append(parts, entry.Key+": "+entry.Written())
		}
	}
	return strings.Join(parts, ", ")
}

package strictyaml

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	reference    = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}?`)
	variable     = regexp.MustCompile(`^\$\{([A-Za-z_]\w*)\}$`)
	bareVariable = regexp.MustCompile(`^\$[A-Z_][A-Z0-9_]*$`)
	curlyQuoted  = regexp.MustCompile(`^[“„‘].*[”“’]$`)
)

// text returns a single value as it was written, so that 0.10 and 007 keep their digits, with its variables expanded.
func (n Node) text() (string, error) {
	switch {
	case n.Blank():
		return "", n.Errorf("has no value; give one (in quotes if it starts with #) or remove the key")
	case !n.is(yaml.ScalarNode):
		return "", n.Errorf("expected a single value, not a list or nested keys; put text that starts with { or [ in quotes")
	case n.value.Style&yaml.TaggedStyle != 0 && n.value.Tag != "!!str":
		return "", n.Errorf("YAML tags are not read; put a value that starts with ! in quotes")
	case n.value.Style == 0 && curlyQuoted.MatchString(n.value.Value):
		return "", n.Errorf(`curly quotes would become part of the value; use straight ones (")`)
	case n.lookupEnv == nil:
		return n.value.Value, nil
	case n.value.Style == 0 && bareVariable.MatchString(n.value.Value):
		return "", n.Errorf("write a variable with braces, as ${NAME}; if this is the value itself, put it in quotes")
	}
	return n.expand()
}

// expand works on the parsed value and in one pass, so a variable can add neither YAML nor another variable.
func (n Node) expand() (string, error) {
	source := n.value.Value
	var text strings.Builder
	done := 0
	for _, span := range reference.FindAllStringIndex(source, -1) {
		text.WriteString(source[done:span[0]])
		done = span[1]
		found := source[span[0]:span[1]]
		if found == "$${" {
			text.WriteString("${")
			continue
		}
		place := n
		place.Line = n.value.Line
		if n.value.Style&yaml.LiteralStyle != 0 {
			place.Line += 1 + strings.Count(source[:span[0]], "\n")
		}
		name := variable.FindStringSubmatch(found)
		if name == nil {
			return "", place.Errorf("write a variable as ${NAME}, with no default; for the characters ${ themselves, write $${")
		}
		value, set := n.lookupEnv(name[1])
		// A secret made from a file often ends in a line break.
		value = strings.TrimRight(value, "\r\n")
		if !set {
			return "", place.Errorf("the environment variable %s is not set; export it before starting payrecon", name[1])
		}
		if value == "" {
			return "", place.Errorf("the environment variable %s is empty; give it a value", name[1])
		}
		text.WriteString(value)
	}
	return text.String() + source[done:], nil
}

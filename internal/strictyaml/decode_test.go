package strictyaml

import (
	"fmt"
	"strings"
	"testing"

	"payrecon/reconcile"
)

type sample struct {
	Text   string            `yaml:"text"`
	Count  int               `yaml:"count"`
	Rate   float64           `yaml:"rate"`
	Live   bool              `yaml:"live"`
	List   []string          `yaml:"list"`
	Pairs  map[string]string `yaml:"pairs"`
	Amount reconcile.Amount  `yaml:"amount"`
	Inner  *sample           `yaml:"inner"`
}

func read(text string) (sample, error) {
	env := map[string]string{"N": "7\n", "EMPTY": "", "SECRET": "hunter2", "ODD": "a\ncount: 9 # ${N}"}
	s := sample{List: []string{"default"}}
	root, err := Parse("f.yaml", []byte(text), func(name string) (string, bool) { value, set := env[name]; return value, set })
	if err == nil {
		err = root.Decode(&s)
	}
	return s, err
}

func TestTextStaysAsWritten(t *testing.T) {
	for source, want := range map[string]string{
		"text: 007":                                   "007",
		"text: no":                                    "no",
		"text: a${N}b${N} # ${UNSET}":                 "a7b7",
		"text: ${ODD}":                                "a\ncount: 9 # ${N}",
		"text: $1 $$x$$ ^a$ $${N}":                    "$1 $$x$$ ^a$ ${N}",
		"\ufefftext: |\r\n  a\r\n  \tb\r\n":           "a\n\tb\n",
		"---\ntext: a\n---\n":                         "a",
		"inner: &a {text: b}\n<<: *a":                 "b",
		"inner: &a {text: b}\n<<: *a\ntext: mine":     "mine",
		"&self {text: a, <<: [*self, *self]}":         "a",
		"\xff\xfet\x00e\x00x\x00t\x00:\x00 \x00a\x00": "a",
	} {
		if s, err := read(source); err != nil || s.Text != want || s.Count != 0 {
			t.Errorf("%q: %+v, %v", source, s, err)
		}
	}
}

func TestTypes(t *testing.T) {
	s, err := read("count: ${N}\nrate: 0.5\nlive: Yes\nlist: one\npairs: {1: a, '${N}': b}\namount: 1.000000000000000001\ninner:\n")
	if got := fmt.Sprint(s); err != nil || got != "{ 7 0.5 true [one] map[${N}:b 1:a] 1.000000000000000001 <nil>}" {
		t.Errorf("%s, %v", got, err)
	}
}

func TestErrorsNameThePlaceAndKeepSecrets(t *testing.T) {
	for source, want := range map[string]string{
		"inner:\n  txet: hunter2":            "f.yaml:2: inner.txet: unknown key; did you mean text?",
		"colour: hunter2":                    "use one of amount, count,",
		"text: a\ntext: hunter2":             "f.yaml:2: text: already set on line 1",
		"inner: {text:hunter2}":              "write `text: value`",
		"inner: {text: abc,hunter2}":         "quote a value that holds a comma",
		"inner: hunter2":                     "inner: expected `key: value` pairs",
		"text: [hunter2]":                    "expected a single value",
		"text: #payments":                    "in quotes if it starts with #",
		"text: !hunter2":                     "starts with ! in quotes",
		"count: 1\ntext: *hunter2":           "f.yaml:2: a value that starts with *",
		"list: [*hunter2]":                   "unknown anchor",
		"text: “hunter2”":                    "curly quotes",
		"text: $SECRET":                      "with braces",
		"text: ${A:-hunter2}":                "with no default",
		"text: ${EMPTY}":                     "EMPTY is empty",
		"text: |\n  a\n  ${UNSET}":           "f.yaml:3: text: the environment variable UNSET is not set",
		"amount: ${SECRET}":                  "the variable's value: not a number",
		"text:\u00a0a\ncount: 1":             "f.yaml:1: this line has a no-break space",
		"count: 1\ntext:\u00a0a\nrate: 1":    "f.yaml:2: this line has a no-break space",
		"```yaml\ntext: a\n```":              "f.yaml:1: remove the ```",
		"count: 1.5":                         "expected a whole number",
		"rate: NaN":                          "expected a number",
		"live: hunter2":                      "expected true or false",
		"count: 1\ninner:\n\ttext: hunter2":  "f.yaml:3: a tab indents this line",
		"inner:\n  count: 1\n\ttext: a":      "f.yaml:3: a tab indents this line",
		"inner:\n\u00a0\u00a0text: hunter2":  "f.yaml:2: a no-break space",
		"count: 1\ninner: {text: ${SECRET}}": "f.yaml:2: inside { } or [ ], put a variable in quotes",
		"count: 1\ntext: \"hunter2":          "f.yaml:2: not valid YAML",
		"text: caf\xe9 hunter2":              "UTF-8",
		"text: a\n---\ntext: b":              "f.yaml:2: a second document",
	} {
		if _, err := read(source); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q\n got %v\nwant %s", source, err, want)
		}
	}
}

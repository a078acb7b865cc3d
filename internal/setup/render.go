package setup

import (
	_ "embed"
	"strconv"
	"strings"
	"text/template"
	"unicode"

	"payrecon/internal/report"
)

// The variables from which the file takes its secrets.
const (
	DatabaseVariable = "SHOP_DATABASE_URL"
	KeyVariable      = "STRIPE_API_KEY"
)

// Places are addresses without a secret, which may be written into the file. For a blank one, the file uses a variable or the default.
type Places struct{ SQLite, StripeURL string }

//go:embed payrecon.yaml.tmpl
var fileText string

// Render writes the configuration. Whatever came from the database stays one value or one comment.
func (d *Draft) Render(places Places) (string, error) {
	file := template.Must(template.New("").Funcs(template.FuncMap{
		"key": strconv.Quote, "value": value, "lines": block, "comment": comment,
	}).Parse(fileText))
	var text strings.Builder
	err := file.Execute(&text, struct {
		*Draft
		Places
		DatabaseVariable, KeyVariable string
	}{d, places, DatabaseVariable, KeyVariable})
	return text.String(), err
}

// Checks returns the comments, each on a line of its own, that go above a setting.
func (d *Draft) Checks(setting string) (lines string) {
	indent := strings.Repeat("  ", strings.Count(setting, "."))
	for _, doubt := range d.Doubts {
		if doubt.Setting == setting {
			lines += indent + "# CHECK: " + report.Plain(doubt.Text) + "\n"
		}
	}
	return lines
}

func literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// value quotes a text for YAML, whose escapes include all of Go's.
func value(text string) string { return strconv.Quote(literal(text)) }

// block writes a text as a YAML block of several lines. It falls back on value if the text has a character that needs an escape.
func block(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		return value(text)
	}
	return "|\n    " + strings.ReplaceAll(literal(strings.TrimSuffix(text, "\n")), "\n", "\n    ")
}

func comment(indent, text string) string {
	return indent + "# " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+indent+"# ")
}

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return strings.Join(quoted, ", ")
}

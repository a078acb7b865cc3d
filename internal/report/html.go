package report

import (
	"bufio"
	_ "embed"
	"html/template"
	"io"
	"strings"
	"sync"
)

// Browsers slow down beyond this many rows. The file says how many it leaves out.
const maxHTMLRows = 2000

//go:embed document.html
var documentHTML string

var htmlTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"number": Number}).Parse(documentHTML))
})

type htmlSection struct {
	Name   string
	Tables []htmlTable
}

type htmlTable struct {
	table
	Head []htmlCell
	Rows [][]htmlCell
	Left int
}

type htmlCell struct {
	Text, Class string
	Under       []htmlLine
}

type htmlLine struct{ Label, Text, Link string }

var htmlClasses = map[valueKind]string{codeValue: "code", countValue: "number", moneyValue: "number", timeValue: "time"}

// HTML writes one file that loads nothing and runs no script.
func HTML(w io.Writer, d *Document) (err error) {
	b := d.layout()
	sheets := b.sheets()
	sections := make([]htmlSection, len(sheets))
	for i, s := range sheets {
		if s.list != nil && err == nil {
			sections[i], err = newHTMLSection(s.name, []table{*s.list})
		}
	}
	for i, s := range sheets {
		if s.list == nil && err == nil {
			sections[i], err = newHTMLSection(s.name, s.tables())
		}
	}
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if err := htmlTemplate().Execute(out, struct {
		Head     summaryHeader
		Sections []htmlSection
	}{b.summaryHeader(), sections}); err != nil {
		return err
	}
	return out.Flush()
}

func newHTMLSection(name string, tables []table) (htmlSection, error) {
	section := htmlSection{Name: name}
	for _, t := range tables {
		h := htmlTable{table: t}
		for row, err := range t.rows {
			if err != nil {
				return section, err
			}
			h.add(row)
		}
		if len(h.Rows) > 0 || t.Empty != "" {
			section.Tables = append(section.Tables, h)
		}
	}
	return section, nil
}

func (h *htmlTable) add(row []value) {
	if len(h.Rows) == maxHTMLRows {
		h.Left++
		return
	}
	var cells []htmlCell
	for i, v := range row {
		if i < len(h.columns) && strings.HasPrefix(h.columns[i], belowPreviousPrefix) {
			line := htmlLine{Label: columnName(h.columns[i]), Text: v.String()}
			if line.Label == "Link" && strings.HasPrefix(line.Text, "https://") {
				line.Link = line.Text
			}
			if above := &cells[len(cells)-1]; v.kind != blankValue {
				above.Under = append(above.Under, line)
			}
			continue
		}
		class := htmlClasses[v.kind]
		if v.kind == textValue && len(v.text) > 24 {
			class = map[bool]string{true: "prose", false: "id"}[strings.Contains(v.text, " ")]
		}
		cells = append(cells, htmlCell{Text: v.String(), Class: Join(" ", class, string(v.tone))})
		if len(h.Rows) == 0 && i < len(h.columns) {
			h.Head = append(h.Head, htmlCell{Text: h.columns[i]})
		}
		if v.numeric() {
			h.Head[len(cells)-1].Class = "number"
		}
	}
	h.Rows = append(h.Rows, cells)
}

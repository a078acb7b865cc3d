package xlsx

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

const (
	sheetPart  = "xl/worksheets/sheet1.xml"
	sharedPart = "xl/sharedStrings.xml"
)

// parts are those of a workbook, by name.
type parts map[string]string

func withRows(rows string) parts {
	return parts{sheetPart: "<worksheet><dimension/><sheetData>" + rows + "</sheetData><pageMargins/></worksheet>"}
}

// packed puts the parts in place of those of a small, sound workbook.
func (p parts) packed() []byte {
	all := parts{
		"_rels/.rels":     `<Relationships><Relationship Id="a" Type="x/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/workbook.xml": `<workbook xmlns:r="r"><sheets><sheet name="March" sheetId="7" r:id="b"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="b" Type="x/worksheet" Target="worksheets/sheet1.xml"/>` +
			`<Relationship Id="c" Type="x/sharedStrings" Target="sharedStrings.xml"/></Relationships>`,
		sharedPart: `<sst><si><t>paid</t></si><si><t/></si><si><r><rPr><b/></rPr><t>東</t></r><r><t>京</t></r><rPh><t>とう</t></rPh></si></sst>`,
	}
	maps.Copy(all, withRows(`<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1"><v>12.5</v></c></row><row><c t="inlineStr"><is><t>a&amp;b</t></is></c></row>`))
	maps.Copy(all, p)
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for name, text := range all {
		// Memory takes every write.
		part, _ := archive.CreateHeader(&zip.FileHeader{Name: name})
		_, _ = io.WriteString(part, text)
	}
	_ = archive.Close()
	return content.Bytes()
}

// read returns the rows of the first sheet. With marked, each number has a # before it.
func read(content []byte, marked bool) (all [][]string, err error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	book, err := Open(archive)
	if err != nil {
		return nil, err
	}
	rows, err := book.Rows(book.Sheets[0])
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		cells, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		cells = slices.Clone(cells)
		for i := range cells {
			if marked && rows.HoldsNumber(i) {
				cells[i] = "#" + cells[i]
			}
		}
		all = append(all, cells)
	}
}

func TestTheWaysOfWritingASheet(t *testing.T) {
	for name, c := range map[string]struct {
		parts parts
		want  string
	}{
		"the usual":          {nil, `[["paid" "#12.5"] ["a&b"]]`},
		"gaps":               {withRows(`<row r="3"><c r="C3"><v>1</v></c><c><v>2</v></c><c r="Z3" s="4"/></row>`), `[[] [] ["" "" "#1" "#2"]]`},
		"a row out of place": {withRows(`<row r="2"><c><v>1</v></c></row><row r="1"><c><v>2</v></c></row>`), `[[] ["#1"] ["#2"]]`},
		"cells out of place": {withRows(`<row><c r="b1"><v>1</v></c><c r="$A$1"><v>2</v></c></row>`), `[["#2" "#1"]]`},
		"runs of text":       {withRows(`<row><c t="s"><v> 2 </v></c><c t="s"><v>1</v></c><c t="s"/></row>`), `[["東京"]]`},
		"formulas":           {withRows(`<row><c><f>1+1</f><v>2</v></c><c t="str"><f>"3"</f><v>3</v></c><c t="e"><v>#N/A</v></c></row>`), `[["#2" "3" "#N/A"]]`},
		"escapes": {
			withRows(`<row><c t="inlineStr"><is><t>&#x141;_x000D__x005F_x0041_<!-- > --><![CDATA[<&>]]></t></is></c></row>`), `[["Ł\r_x0041_<&>"]]`,
		},
		"prefixes, spaces and single quotes": {
			parts{sheetPart: "\uFEFF<?xml version='1.0'?>\n<x:worksheet xmlns:x='a>b'>\n<x:sheetData>\n<x:row >\n<x:c r = 'B1' t='n' >\n<x:v>1</x:v >\n</x:c></x:row></x:sheetData></x:worksheet>\n"},
			`[["" "#1"]]`,
		},
		"another encoding": {parts{sharedPart: "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><sst><si><t>pay\xe9</t></si></sst>"}, `[["payé" "#12.5"] ["a&b"]]`},
		"other names for the parts": {parts{
			"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="b" Target="/Data/One.xml"/></Relationships>`,
			`data\one.xml`:               withRows(`<row><c t="s"><v>0</v></c></row>`)[sheetPart],
		}, `[["paid"]]`},
		"a chart": {parts{sheetPart: "<chartsheet/>"}, "[]"},
	} {
		rows, err := read(c.parts.packed(), true)
		if got := fmt.Sprintf("%q", rows); err != nil || got != c.want {
			t.Errorf("%s: %s, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestDamageIsNotTakenForTheEnd(t *testing.T) {
	for name, p := range map[string]parts{
		"a tag that is not closed":  withRows(`<row><c><v>1</c></row><row/>`),
		"a bare ampersand":          withRows(`<row><c t="str"><v>A & B</v></c></row>`),
		"bytes that are no text":    withRows("<row><c t=\"str\"><v>\xff</v></c></row>"),
		"a text that is missing":    withRows(`<row><c t="s"><v>3</v></c></row>`),
		"a cell with two values":    withRows(`<row><c r="A1"><v>1</v></c><c r="A1"><v>2</v></c></row>`),
		"a column beyond the sheet": withRows(`<row><c r="ZZZZZZZZZZZZZZZZ1"><v>1</v></c></row>`),
		"a row beyond the sheet":    withRows(`<row r="2000000"/>`),
		"a value without quotes":    withRows(`<row r=1/>`),
		"a second root":             {sheetPart: "<worksheet/><worksheet/>"},
		"a sheet that is missing":   {"xl/_rels/workbook.xml.rels": "<Relationships/>"},
	} {
		if rows, err := read(p.packed(), false); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: %q, %v", name, rows, err)
		}
	}
	flipped := bytes.Replace(parts{}.packed(), []byte("12.5"), []byte("92.5"), 1)
	if rows, err := read(flipped, false); !errors.Is(err, zip.ErrChecksum) {
		t.Errorf("a changed digit: %q, %v", rows, err)
	}
}

func TestAPartThatIsCutAnywhereIsRefused(t *testing.T) {
	for name, whole := range map[string]string{
		sheetPart:  `<?xml version="1.0"?>` + withRows(`<!-- a --><row r="1"><c t="str"><v><![CDATA[a]]>&lt;</v></c></row>`)[sheetPart],
		sharedPart: `<sst count="1"><si><t>paid</t></si></sst>`,
	} {
		for end := range len(whole) {
			if rows, err := read(parts{name: whole[:end]}.packed(), false); err == nil {
				t.Errorf("%s is read as %q", whole[:end], rows)
			}
		}
	}
}

// The sheet is long enough to cross the ends of the tokenizer's buffer.
func TestWhatExcelizeWritesReadsAsItReadsIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", " ", "é", "<", "&", `"`, "\r", "\n", "\t", "]]>", "_x0041_", "💶", strings.Repeat("long", 100)}
	text := func() (text string) {
		for range random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	book := excelize.NewFile()
	defer book.Close()
	for i := range 2000 {
		row := []any{text(), random.NormFloat64() * 1e6, text(), i%2 == 0, text()}[:1+random.IntN(5)]
		if err := book.SetSheetRow("Sheet1", fmt.Sprint("B", i+1), &row); err != nil {
			t.Fatal(err)
		}
	}
	content, writeErr := book.WriteToBuffer()
	want, theirErr := book.GetRows("Sheet1", excelize.Options{RawCellValue: true})
	got, err := read(content.Bytes(), false)
	if err := errors.Join(writeErr, theirErr, err); err != nil || len(got) != 2000 {
		t.Fatalf("%d rows, %v", len(got), err)
	}
	for i := range want {
		if !slices.Equal(got[i], want[i]) {
			t.Fatalf("row %d is %q, want %q", i+1, got[i], want[i])
		}
	}
}

package report

import (
	"archive/zip"
	"cmp"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

const (
	// A spreadsheet's number keeps 15 digits, and a cell 32,767 characters.
	numberDigits = 15
	cellBytes    = 32_000

	lineHeight, rowPadding = 13, 5 // in points
)

// XLSX writes a workbook. It holds one row at a time, and has no formula.
func XLSX(w io.Writer, d *Document) error { return writeWorkbook(w, d, excelize.TotalRows) }

// workbook keeps the first error, after which it writes nothing.
type workbook struct {
	file    *excelize.File
	styles  map[cellStyle]int
	maxRows int
	err     error
	// For the summary: what did not fit a spreadsheet as it stands.
	remarks []string
}

func writeWorkbook(w io.Writer, d *Document, maxRows int) (err error) {
	x := &workbook{file: excelize.NewFile(), styles: map[cellStyle]int{}, maxRows: maxRows}
	defer func() { err = errors.Join(err, x.file.Close()) }()
	// The archive goes straight to w, past the buffer that the library would gather it in.
	x.file.SetZipWriter(func(io.Writer) excelize.ZipWriter {
		archive := zip.NewWriter(w)
		archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
		return archive
	})
	b := d.layout()
	sheets := b.sheets()
	x.check(x.file.SetSheetName("Sheet1", sheets[0].name))
	for _, s := range sheets[1:] {
		x.add(s.name)
	}
	for _, s := range sheets {
		if s.list != nil {
			x.list(s)
		}
	}
	for _, s := range sheets[1:] {
		if s.list == nil {
			x.open(s.name, s.widths, 0).tables(s.tables())
		}
	}
	head, front := b.summaryHeader(), x.open(sheets[0].name, sheets[0].widths, 0)
	front.writeFullWidth(head.Title, cellStyle{role: titleRole})
	front.writeFullWidth(head.Subtitle, cellStyle{role: noteRole})
	front.writeFullWidth(head.Verdict, cellStyle{role: verdictRole, tone: head.Tone})
	front.row++
	front.tables(append(sheets[0].tables(), table{Title: "About this workbook", rows: func(yield func([]value, error) bool) {
		// The summary's own tables may still add to the remarks.
		sentenceTable("", warn, x.remarks).rows(yield)
	}}))
	x.check(x.file.SetDocProps(&excelize.DocProperties{Title: head.Title, Creator: "payrecon", Created: d.AsOf.UTC().Format(time.RFC3339)}))
	if x.err != nil {
		return x.err
	}
	return x.file.Write(io.Discard)
}

func (x *workbook) check(err error) { x.err = cmp.Or(x.err, err) }

func (x *workbook) add(name string) {
	_, err := x.file.NewSheet(name)
	x.check(err)
}

func (x *workbook) remark(text string) {
	if !slices.Contains(x.remarks, text) {
		x.remarks = append(x.remarks, text)
	}
}

// worksheet is written from the top down.
type worksheet struct {
	*workbook
	stream *excelize.StreamWriter
	widths []float64
	width  float64 // of all columns
	row    int     // the last one written
	cells  []excelize.Cell
	refs   []any
}

func (x *workbook) open(name string, widths []float64, frozenRows int) *worksheet {
	f, s := x.file, &worksheet{workbook: x, widths: widths}
	for _, w := range widths {
		s.width += w
	}
	// The size is not known yet, and some readers would believe the default of one cell.
	x.check(f.SetSheetDimension(name, ""))
	x.check(f.SetSheetView(name, 0, &excelize.ViewOptions{ShowGridLines: new(false)}))
	x.check(f.SetSheetProps(name, &excelize.SheetPropsOptions{FitToPage: new(true)}))
	// A narrow sheet prints in portrait. A wide one takes more pages, so that it stays readable.
	const a4, upright, toAPage = 9, 145, 230
	layout := excelize.PageLayoutOptions{Size: new(a4), Orientation: new("portrait"), FitToWidth: new(int(math.Ceil(s.width / toAPage))), FitToHeight: new(0)}
	if s.width > upright {
		layout.Orientation = new("landscape")
	}
	x.check(f.SetPageLayout(name, &layout))
	x.check(f.SetPageMargins(name, &excelize.PageLayoutMarginsOptions{Left: new(0.4), Right: new(0.4), Top: new(0.5), Bottom: new(0.8), Footer: new(0.4)}))
	x.check(f.SetHeaderFooter(name, &excelize.HeaderFooterOptions{OddFooter: "&L&A&R&P / &N"}))
	var err error
	s.stream, err = f.NewStreamWriter(name)
	x.check(err)
	if x.err != nil {
		return s
	}
	// The library puts each column's width before the others, and Excel needs them in order, so they are set from the last.
	for i, width := range slices.Backward(widths) {
		x.check(s.stream.SetColWidth(i+1, i+1, width))
	}
	if frozenRows > 0 {
		x.check(f.SetDefinedName(&excelize.DefinedName{Name: "_xlnm.Print_Titles", Scope: name, RefersTo: fmt.Sprintf("'%s'!$A:$A,'%[1]s'!$%d:$%[2]d", name, frozenRows)}))
		x.check(s.stream.SetPanes(&excelize.Panes{Freeze: true, YSplit: frozenRows, TopLeftCell: cellName(1, frozenRows+1), ActivePane: "bottomLeft"}))
	}
	return s
}

func cellName(column, row int) string {
	name, _ := excelize.CoordinatesToCellName(column, row) // both are within the limits
	return name
}

// list continues on further sheets once one is full.
func (x *workbook) list(s sheet) {
	const headerRow = 3 // below the title and the note
	var (
		page *worksheet
		name string
	)
	begin := func(next string, first []value) {
		name = next
		page = x.open(next, s.widths, headerRow)
		page.writeFullWidth(s.list.Title, cellStyle{role: headingRole})
		page.writeFullWidth(s.list.Note, cellStyle{role: noteRole})
		page.header(s.list.columns, first)
	}
	end := func() {
		if x.err == nil {
			x.check(x.file.AutoFilter(name, cellName(1, headerRow)+":"+cellName(len(s.widths), page.row), nil))
		}
		page.flush()
	}
	parts := 1
	for row, err := range prefetchRows(s.list.rows) {
		x.check(err)
		if x.err != nil {
			return
		}
		if page == nil {
			begin(s.name, row)
		} else if page.row == x.maxRows {
			end()
			parts++
			next := fmt.Sprint(s.name, " ", parts)
			x.add(next)
			x.remark(fmt.Sprintf("%q has more rows than a sheet can hold, and continues on %q at the end of the workbook.", s.name, next))
			begin(next, row)
		}
		page.values(row)
	}
	if page == nil {
		x.open(s.name, s.widths, 0).tables([]table{{Title: s.list.Title, Empty: s.list.Empty, rows: fixedRows(nil)}})
		return
	}
	end()
}

func (s *worksheet) flush() {
	if s.err == nil {
		s.check(s.stream.Flush())
	}
}

func (s *worksheet) tables(tables []table) {
	for _, t := range tables {
		begun := false
		begin := func() {
			begun = true
			s.writeFullWidth(t.Title, cellStyle{role: headingRole})
			if t.Note != "" {
				s.writeFullWidth(t.Note, cellStyle{role: noteRole})
			}
		}
		for row, err := range t.rows {
			s.check(err)
			if !begun {
				begin()
				s.header(t.columns, row)
			}
			if len(row) == 1 {
				s.writeFullWidth(row[0].text, cellStyle{tone: row[0].tone})
			} else {
				s.values(row)
			}
		}
		if !begun && t.Empty != "" {
			begin()
			s.writeFullWidth(t.Empty, cellStyle{})
		}
		if begun {
			s.row++
		}
	}
	s.flush()
}

// write sets the row's height, since not every program fits a row to its text on opening.
func (s *worksheet) write(lines float64) {
	s.row, s.refs = s.row+1, s.refs[:0]
	for i := range s.cells {
		s.refs = append(s.refs, &s.cells[i])
	}
	s.cells = s.cells[:0]
	if s.err == nil {
		s.check(s.stream.SetRow(cellName(1, s.row), s.refs, excelize.RowOpts{Height: min(lines*lineHeight+rowPadding, excelize.MaxRowHeight)}))
	}
}

// linesOf estimates how a text wraps in a width, on the generous side.
func linesOf(text string, width float64) (lines float64) {
	for line := range strings.SplitSeq(text, "\n") {
		lines += max(math.Ceil(float64(utf8.RuneCountInString(line))/width), 1)
	}
	return lines
}

// writeFullWidth writes a text over the sheet's width.
func (s *worksheet) writeFullWidth(text string, style cellStyle) {
	scale := style.fontSize() / bodySize
	s.cells = append(s.cells, excelize.Cell{StyleID: s.style(style), Value: s.truncateCell(Plain(text))})
	lines := linesOf(text, s.width/scale) * scale
	if style.role == verdictRole {
		lines++
	}
	s.write(lines)
	if s.err == nil {
		s.check(s.stream.MergeCell(cellName(1, s.row), cellName(len(s.widths), s.row)))
	}
}

// header aligns each name as the first row's cell is.
func (s *worksheet) header(columns []string, first []value) {
	for i, column := range columns {
		s.cells = append(s.cells, excelize.Cell{StyleID: s.style(cellStyle{role: headerRole, right: first[i].numeric()}), Value: columnName(column)})
	}
	if len(columns) > 0 {
		s.write(1.2)
	}
}

func (s *worksheet) values(row []value) {
	lines := 1.0
	for i, v := range row {
		room := s.widths[i] - 3 // less the indent
		style, cell := cellStyle{role: cellRole, tone: v.tone, kind: v.kind, right: v.numeric()}, excelize.Cell{}
		switch v.kind {
		case codeValue:
			room *= 0.8 // its letters are wider
			fallthrough
		case textValue:
			cell.Value = s.truncateCell(v.text)
			lines = max(lines, linesOf(v.text, room))
		case countValue:
			cell.Value = v.count
		case timeValue:
			cell.Value = v.at
		case moneyValue:
			text := displayAmount(v.money)
			whole, fraction, _ := strings.Cut(text, ".")
			style.shrink = float64(len(text)+len(whole)/3) > room
			style.decimals = len(fraction)
			if len(strings.Trim(whole+fraction, "-0")) <= numberDigits {
				cell.Value, _ = strconv.ParseFloat(text, 64) // it is a number, and reads back as written
			} else {
				cell.Value = text
				style.kind = textValue
				style.decimals = 0
				style.italic = true
				s.remark("Amounts in italics have more than the 15 digits that a spreadsheet's number keeps, so they are text with every digit. " +
					"SUM skips them; the totals in this workbook include them.")
			}
		case blankValue:
		}
		cell.StyleID = s.style(style)
		s.cells = append(s.cells, cell)
	}
	s.write(lines)
}

func (x *workbook) truncateCell(text string) string {
	if len(text) <= cellBytes {
		return text
	}
	x.remark("Texts that end in … were too long for a cell. The CSV and JSON files have them whole.")
	return strings.ToValidUTF8(text[:cellBytes], "") + "…"
}

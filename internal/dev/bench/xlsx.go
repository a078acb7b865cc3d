package main

import (
	"archive/zip"
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// maxSheetRows is about what one sheet can hold.
const maxSheetRows = 1_000_000

// xlsx reads the usual night's statement from a workbook.
func (b *bench) xlsx() {
	most := min(b.rows, maxSheetRows)
	u := b.atThreeSizes("run from a workbook", most, func(rows int) func() usage {
		d := b.usualOf(rows)
		j := b.newJob(statementConfiguration(d.url, d.workbookFile()))
		return func() usage { return d.checked(j.firstRun()) }
	})
	d := b.usualOf(most)
	b.against(u, "the same run from the CSV", d.reconcile)
	path := d.workbookFile()
	b.show(fmt.Sprintf("inspect of the workbook, %d rows", most), b.medians(func() usage { return d.inspect(path) })[0].String())
}

const (
	sheetSchema = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	linkSchema  = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	linksStart  = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
)

// workbookParts are the parts that hold no cells.
var workbookParts = map[string]string{
	"[Content_Types].xml": `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/></Types>`,
	"_rels/.rels": linksStart + `<Relationship Id="rId1" Type="` + linkSchema + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
	"xl/workbook.xml": `<workbook xmlns="` + sheetSchema + `" xmlns:r="` + linkSchema + `">` +
		`<sheets><sheet name="Payments" sheetId="1" r:id="rId1"/></sheets></workbook>`,
	"xl/_rels/workbook.xml.rels": linksStart + `<Relationship Id="rId1" Type="` + linkSchema + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + linkSchema + `/sharedStrings" Target="sharedStrings.xml"/></Relationships>`,
}

// workbookFile has the statement as Excel saves it: each text once in a table of its own, and amounts and times as numbers.
// excelize's streaming writer would put the text into the cells.
func (d *dataset) workbookFile() string {
	path := filepath.Join(d.dir, "statement.xlsx")
	return once(d.bench, path, func() string {
		file := must(os.Create(path))
		archive := zip.NewWriter(file)
		part := func(name string, write func(io.Writer)) {
			out := bufio.NewWriter(must(archive.Create(name)))
			fmt.Fprintln(out, `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>`)
			write(out)
			check(out.Flush())
		}
		for name, content := range workbookParts {
			part(name, func(out io.Writer) { fmt.Fprint(out, content) })
		}
		var texts []string
		part("xl/worksheets/sheet1.xml", func(out io.Writer) { texts = writeSheet(out, d.statement) })
		part("xl/sharedStrings.xml", func(out io.Writer) {
			fmt.Fprintf(out, `<sst xmlns="%s">`, sheetSchema)
			for _, text := range texts {
				fmt.Fprintf(out, "<si><t>%s</t></si>", text)
			}
			fmt.Fprint(out, "</sst>")
		})
		check(archive.Close())
		check(file.Close())
		return path
	})
}

// writeSheet returns the texts that the cells refer to by number.
func writeSheet(out io.Writer, statement string) (texts []string) {
	file := must(os.Open(statement))
	defer file.Close()
	rows, numbers := must(csv.NewReader(file).ReadAll()), map[string]int{}
	fmt.Fprintf(out, `<worksheet xmlns="%s"><sheetData>`, sheetSchema)
	for r, row := range rows {
		fmt.Fprintf(out, `<row r="%d" spans="1:%d">`, r+1, len(row))
		for c, cell := range row {
			fmt.Fprintf(out, `<c r="%c%d"`, 'A'+c, r+1)
			switch column := rows[0][c]; {
			case r > 0 && column == "created_at":
				const daysBefore1970 = 25569
				fmt.Fprintf(out, "><v>%v</v></c>", daysBefore1970+float64(must(time.Parse(time.RFC3339, cell)).Unix())/day.Seconds())
			case r > 0 && (column == "amount" || column == "order_id"):
				fmt.Fprintf(out, "><v>%s</v></c>", cell)
			default:
				if _, known := numbers[cell]; !known {
					numbers[cell] = len(texts)
					texts = append(texts, cell)
				}
				fmt.Fprintf(out, ` t="s"><v>%d</v></c>`, numbers[cell])
			}
		}
		fmt.Fprint(out, "</row>")
	}
	fmt.Fprint(out, "</sheetData></worksheet>")
	return texts
}

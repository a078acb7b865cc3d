package web

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"payrecon/internal/journal"
	"payrecon/internal/report"
)

type journalView struct {
	*journal.Journal
	Name   string
	Format journal.Format
	Files  int
	Notes  []string
}

// withJournal opens the journal that the query names, and tries whether its format can hold it.
func (p *Pages) withJournal(v *request, use func(journalView) error) error {
	format, known := journal.FormatNamed(v.Form.Get("as"))
	from, err := strconv.Atoi(cmp.Or(v.Form.Get("from"), "0"))
	if !known || err != nil {
		return &failure{http.StatusNotFound, "There is no such journal."}
	}
	options := journal.Options{By: journal.Grouping(cmp.Or(v.Form.Get("by"), string(journal.ByDay))), Continued: v.Form.Get("continued") != "", AdjustmentsFrom: from}
	return p.Desk.WithJournal(v.Context(), v.Form.Get("close"), options, func(j *journal.Journal) error {
		files, notes, err := format.Try(j)
		if err != nil {
			return err
		}
		return use(journalView{j, report.MonthName(j.Close), format, files, notes})
	})
}

// journalNotes says what must be known before a journal is imported, and offers the download.
func (p *Pages) journalNotes(v *request) error {
	var view journalView
	err := p.downloading.run(v.Context(), func() error {
		return p.withJournal(v, func(found journalView) error {
			view = found
			return nil
		})
	})
	if err != nil {
		return err
	}
	return render(p, v, http.StatusOK, "journal", "Journal", view)
}

// downloadJournal sends several files as one archive.
func (p *Pages) downloadJournal(v *request) error {
	file := &attachment{w: v.w}
	return p.sendFile(v, file, func() error {
		return p.withJournal(v, func(j journalView) error {
			name := "payrecon-" + j.Close.Ref() + "-" + j.Format.Name
			if j.Format.Name == "datev" {
				name = "EXTF_" + name // DATEV offers no other file for import
			}
			if j.Files == 1 {
				file.name, file.contentType = name+"."+j.Format.Extension, j.Format.ContentType
				_, err := j.Format.Write(j.Journal, func() (io.Writer, error) { return file, nil })
				return err
			}
			file.name, file.contentType = name+".zip", "application/zip"
			archive, part := zip.NewWriter(file), 0
			_, err := j.Format.Write(j.Journal, func() (io.Writer, error) {
				part++
				return archive.Create(fmt.Sprintf("%s-%d.%s", name, part, j.Format.Extension))
			})
			if err != nil {
				return err
			}
			return archive.Close()
		})
	})
}

func (p *Pages) downloadMovements(v *request) error {
	format, known := report.MovementFormat(v.PathValue("format"))
	if !known {
		return &failure{http.StatusNotFound, "The movements have no such format."}
	}
	file := &attachment{w: v.w, contentType: format.ContentType}
	return p.sendFile(v, file, func() error {
		return p.Desk.CloseLines(v.Context(), v.Form.Get("close"), func(d *report.Document) error {
			file.name = "payrecon-" + d.Close.Ref() + "-movements." + format.Name
			return format.Write(file, d)
		})
	})
}

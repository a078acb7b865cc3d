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
func (p *Pages) withJournal(req *request, use func(journalView) error) error {
	format, known := journal.FormatNamed(req.Form.Get("as"))
	from, err := strconv.Atoi(cmp.Or(req.Form.Get("from"), "0"))
	if !known || err != nil {
		return &failure{http.StatusNotFound, "There is no such journal."}
	}
	options := journal.Options{By: journal.Grouping(cmp.Or(req.Form.Get("by"), string(journal.ByDay))), Continued: req.Form.Get("continued") != "", AdjustmentsFrom: from}
	return p.Desk.WithJournal(req.Context(), req.Form.Get("close"), options, func(j *journal.Journal) error {
		files, notes, err := format.Try(j)
		if err != nil {
			return err
		}
		return use(journalView{j, report.MonthName(j.Close), format, files, notes})
	})
}

// journalNotes says what must be known before a journal is imported, and offers the download.
func (p *Pages) journalNotes(req *request) error {
	var view journalView
	err := p.downloading.run(req.Context(), func() error {
		return p.withJournal(req, func(found journalView) error {
			view = found
			return nil
		})
	})
	if err != nil {
		return err
	}
	return render(p, req, http.StatusOK, "journal", "Journal", view)
}

// downloadJournal sends several files as one archive.
func (p *Pages) downloadJournal(req *request) error {
	file := &attachment{w: req.w}
	return p.sendFile(req, file, func() error {
		return p.withJournal(req, func(j journalView) error {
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

func (p *Pages) downloadMovements(req *request) error {
	format, known := report.MovementFormat(req.PathValue("format"))
	if !known {
		return &failure{http.StatusNotFound, "The movements have no such format."}
	}
	file := &attachment{w: req.w, contentType: format.ContentType}
	return p.sendFile(req, file, func() error {
		return p.Desk.CloseLines(req.Context(), req.Form.Get("close"), func(d *report.Document) error {
			file.name = "payrecon-" + d.Close.Ref() + "-movements." + format.Name
			return format.Write(file, d)
		})
	})
}

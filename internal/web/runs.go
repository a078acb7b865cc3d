package web

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"time"

	"payrecon/internal/report"
	"payrecon/internal/store"
)

const (
	runsOnAPage    = 30
	downloadWithin = 5 * time.Minute
)

type runTable struct {
	Runs []store.PastRun
	Zone *time.Location
}

type runsView struct {
	runTable
	Downloads []report.Format
	Tabs      []link
	Older     string
}

func (p *Pages) runs(req *request) error {
	before, err := strconv.ParseInt(req.Form.Get("before"), 10, 64)
	if err != nil {
		before = math.MaxInt64
	}
	list, all := p.Desk.Store.FullRuns, req.Form.Has("all")
	if all {
		list = p.Desk.Store.PastRuns
	}
	runs, err := list(req.Context(), before, runsOnAPage+1)
	if err != nil {
		return err
	}
	view := runsView{Downloads: report.Formats, Tabs: []link{{"Full runs", "/runs", !all}, {"With the frequent ones", "/runs?all=1", all}}}
	if len(runs) > runsOnAPage {
		runs = runs[:runsOnAPage]
		view.Older = withQuery(req.URL, "before", strconv.FormatInt(runs[runsOnAPage-1].Number, 10))
	}
	view.runTable = runTable{runs, p.Desk.Zone}
	return render(p, req, http.StatusOK, "runs", "Runs", view)
}

// download sends the current report, or that of the run or the close which the query names.
func (p *Pages) download(req *request) error {
	run, month := req.Form.Get("run"), req.Form.Get("close")
	if month != "" {
		return p.sendDocument(req, "close-"+month, func(use func(*report.Document) error) error { return p.Desk.CloseReport(req.Context(), month, use) })
	}
	return p.sendDocument(req, cmp.Or(run, p.Desk.Now().In(p.Desk.Zone).Format("2006-01-02-1504")), func(use func(*report.Document) error) error {
		return p.Desk.Report(req.Context(), store.Selection{RunID: run}, use)
	})
}

// sendDocument writes one report at a time, which bounds the memory that the pages take. name goes into a header only after open has
// succeeded with it.
func (p *Pages) sendDocument(req *request, name string, open func(use func(*report.Document) error) error) error {
	format, known := report.FormatOf("." + req.PathValue("format"))
	if !known {
		return &failure{http.StatusNotFound, "The report has no such format."}
	}
	file := &attachment{w: req.w, contentType: format.ContentType, name: "payrecon-" + name + "." + format.Name}
	return p.sendFile(req, file, func() error { return open(func(d *report.Document) error { return format.Write(file, d) }) })
}

// sendFile waits until no other download is being written, and then calls write.
func (p *Pages) sendFile(req *request, file *attachment, write func() error) error {
	return p.downloading.run(req.Context(), func() error {
		// A stalled browser must not block the other downloads.
		if err := http.NewResponseController(req.w).SetWriteDeadline(time.Now().Add(downloadWithin)); err != nil {
			return err
		}
		err := write()
		if err != nil && file.begun {
			// Breaking the connection keeps half a report from being saved as a whole one.
			p.log.Warn("a download broke off", "error", err)
			panic(http.ErrAbortHandler)
		}
		return err
	})
}

// attachment sets the download's headers only at its first byte, so that an earlier failure can still be shown as a page.
type attachment struct {
	w                 http.ResponseWriter
	name, contentType string
	begun             bool
}

func (a *attachment) Write(data []byte) (int, error) {
	if !a.begun {
		a.begun = true
		a.w.Header().Set("Content-Type", a.contentType)
		a.w.Header().Set("Content-Disposition", `attachment; filename="`+a.name+`"`)
	}
	return a.w.Write(data)
}

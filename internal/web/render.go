package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"payrecon/internal/config"
	"payrecon/internal/desk"
	"payrecon/internal/report"
	"payrecon/reconcile"
)

var (
	//go:embed templates/*.html
	templateFiles embed.FS
	// The style sheet is inlined in every page, so that nothing but the sign-in is served without a session.
	//go:embed style.css
	styleSheet string

	styleHash     = sha256.Sum256([]byte(styleSheet))
	contentPolicy = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleHash[:]) +
		"'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// Templates are parsed on the first request, so that other commands do not pay for them.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"number": report.Number, "count": report.Count, "counts": report.Counts, "changes": report.Changes, "bridge": report.Bridge,
		"clip": report.Clip, "testMode": report.TestMode, "join": strings.Join, "amount": amount, "stake": stake,
		"after": strings.TrimPrefix, "inZone": reconcile.InZone, "candidateKind": report.CandidateKind,
		"label": func(name any) string { return capital(report.Label(fmt.Sprint(name))) },
		"subject": func(f reconcile.Finding) string {
			return capital(report.Subject(&f, func(id string) string { return report.Clip(id, 60) }))
		},
		"when": func(t time.Time, zone *time.Location) string { return t.In(zone).Format("2 Jan 2006, 15:04") },
	}).ParseFS(templateFiles, "templates/*.html"))
})

// layout is what surrounds every page.
type layout struct {
	Title, Shop, Search string
	Person              desk.Person
	Navigation          []link
	Zone                *time.Location
	Style               template.CSS
	Body                template.HTML
	// Last is the last run's report. Every page says what that could not check.
	Last *reconcile.Report
}

type link struct {
	Label, URL string
	Current    bool
}

// render writes the template with the name inside the frame. If it fails, it has written nothing.
func render[View any](p *Pages, req *request, status int, name, title string, view View) error {
	var body, page bytes.Buffer
	if err := templates().ExecuteTemplate(&body, name+".html", view); err != nil {
		return err
	}
	f := layout{Title: title, Person: req.person, Zone: p.Desk.Zone, Style: template.CSS(styleSheet), Body: template.HTML(body.String())}
	if req.person.Role != anyone {
		f.Search = req.Form.Get("q")
		// The page that tells of a store's failure must not need the store.
		last, err := p.Desk.LastRun(req.Context())
		if err != nil && status < http.StatusInternalServerError {
			return err
		}
		f.Last = last
		if p.Shop != config.DefaultName {
			f.Shop = p.Shop
		}
		for _, route := range Routes() {
			if path := strings.TrimSuffix(strings.TrimPrefix(route.Pattern, "GET "), "{$}"); route.Title != "" {
				f.Navigation = append(f.Navigation, link{route.Title, path, req.URL.Path == path || strings.HasPrefix(req.URL.Path, path+"/")})
			}
		}
	}
	if err := templates().ExecuteTemplate(&page, "frame.html", f); err != nil {
		return err
	}
	req.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	req.w.WriteHeader(status)
	_, _ = req.w.Write(bytes.Map(replaceBidiControl, page.Bytes())) // a visitor who has left needs no answer
	return nil
}

// replaceBidiControl replaces the characters that change the direction of text. A shop's text could use them to reverse the figures beside
// it.
func replaceBidiControl(r rune) rune {
	if r >= utf8.RuneSelf && unicode.Is(unicode.Bidi_Control, r) {
		return utf8.RuneError
	}
	return r
}

func capital(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// amount groups the digits before the point.
func amount(c reconcile.Currency, a reconcile.Amount) string {
	text := report.Grouped(c.Format(a.Abs()))
	if a.Negative() {
		return "−" + text
	}
	return text
}

func stake(f reconcile.Finding) string {
	if f.AtRisk.Positive() {
		return string(f.Currency) + " " + amount(f.Currency, f.AtRisk)
	}
	return report.Stake(&f)
}

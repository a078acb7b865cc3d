package bank

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"payrecon/internal/sandbox/fakebank"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/sourcetest"
	"payrecon/sources/statement"
)

// march is a day of March 2026, whose 2nd is a Monday.
func march(day int) time.Time { return time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC) }

// folder is a bank's files, and what scheduled runs remember of them.
type folder struct {
	t        testing.TB
	settings Settings
	files    fstest.MapFS
	memory   sourcetest.Memory
	cursor   []byte
	saves    int
	// opened are the files that were read since it was last emptied.
	opened map[string]bool
}

func newFolder(t testing.TB) *folder {
	return &folder{t: t, files: fstest.MapFS{}, opened: map[string]bool{}}
}

func (f *folder) save(name string, content []byte) {
	f.saves++
	f.files[name] = &fstest.MapFile{Data: content, ModTime: time.Date(2030, 1, 1, 0, 0, f.saves, 0, time.UTC)}
}

func (f *folder) Stat(name string) (fs.FileInfo, error)      { return f.files.Stat(name) }
func (f *folder) ReadDir(name string) ([]fs.DirEntry, error) { return f.files.ReadDir(name) }

func (f *folder) Open(name string) (fs.File, error) {
	f.opened[name] = true
	return f.files.Open(name)
}

// provider is new each time, as in a new process.
func (f *folder) provider() *Provider {
	f.t.Helper()
	p, err := f.settings.open(sources.Env{Memory: &f.memory}, statement.Glob(f, "*"))
	if err != nil {
		f.t.Fatal(err)
	}
	return p
}

// listed is a listing with the lines of its days.
type listed struct {
	reconcile.BankListing
	Lines []reconcile.BankLine
}

// run lists as a scheduled run does.
func (f *folder) run(now time.Time) listed {
	f.t.Helper()
	request := reconcile.ListRequest{Window: reconcile.Window{From: now.AddDate(0, 0, -7), To: now}, Resume: true, Cursor: f.cursor}
	listing, err := f.provider().ListDays(f.t.Context(), request)
	if err != nil {
		f.t.Fatal(err)
	}
	f.cursor = listing.Cursor
	return listed{listing, f.find(reconcile.BankQuery{Spans: listing.Days}).Lines}
}

func (f *folder) find(query reconcile.BankQuery) reconcile.BankAnswer {
	f.t.Helper()
	answer, err := f.provider().FindLines(f.t.Context(), query)
	if err != nil {
		f.t.Fatal(err)
	}
	return answer
}

var everything = reconcile.BankQuery{Spans: []reconcile.Window{{To: time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC)}}}

func (f *folder) lines() []reconcile.BankLine {
	f.t.Helper()
	return f.find(everything).Lines
}

func linesOf(t *testing.T, content string) []reconcile.BankLine {
	t.Helper()
	f := newFolder(t)
	f.save("file", []byte(content))
	return f.lines()
}

func fileOf(t testing.TB, name string, content []byte) statement.File {
	files, err := statement.Glob(fstest.MapFS{name: {Data: content, ModTime: march(31)}}, name)(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return files[0]
}

// brief writes each line as its day, amount and title, in an order of its own.
func brief(lines []reconcile.BankLine) string {
	var texts []string
	for _, l := range lines {
		text := fmt.Sprintf("%s %s %s", l.BookedAt.Format("01-02"), l.Currency.Format(l.Amount), l.Title)
		if l.Pending {
			text += " (pending)"
		}
		texts = append(texts, strings.TrimSpace(text))
	}
	slices.Sort(texts)
	return strings.Join(texts, "; ")
}

func transfer(day int, amountMinor int64, title string) fakebank.Line {
	return fakebank.Line{At: march(day), AmountMinor: amountMinor, Title: title, Name: "Ada Buyer", IBAN: "DE89370400440532013000"}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

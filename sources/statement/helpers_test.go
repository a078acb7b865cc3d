package statement

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"payrecon/internal/strictyaml"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/sourcetest"
)

const head = "payment_id,order_id,status,amount,currency,created_at\n"

var always = reconcile.Window{From: at("2000-01-01 00:00"), To: at("2100-01-01 00:00")}

func at(text string) time.Time {
	t, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		panic(err)
	}
	return t
}

// filesOf holds files by name and content, each saved a minute after the one before.
func filesOf(namesAndContents ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for pair := range slices.Chunk(namesAndContents, 2) {
		save(files, pair[0], pair[1])
	}
	return files
}

func save(files fstest.MapFS, name, content string) {
	saved := at("2026-12-01 00:00")
	for _, file := range files {
		saved = later(saved, file.ModTime)
	}
	files[name] = &fstest.MapFile{Data: []byte(content), ModTime: saved.Add(time.Minute)}
}

func decode(t testing.TB, config string) *Settings {
	t.Helper()
	settings := Defaults().(*Settings)
	node, err := strictyaml.Parse("payrecon.yaml", []byte("type: statement\n"+config), nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := node.Decode(settings); err != nil {
		t.Fatal(err)
	}
	return settings
}

func open(t testing.TB, files fstest.MapFS, config string, layouts ...*Layout) *Provider {
	t.Helper()
	settings := decode(t, config)
	if layouts == nil {
		layouts = must(settings.layouts())
	}
	p, err := Open(sources.Env{Settle: 15 * time.Minute, Memory: &sourcetest.Memory{}}, Glob(files, "*"), settings.Options, settings.Delivery, layouts...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func resume(t testing.TB, p reconcile.Provider, cursor []byte) reconcile.Listing {
	t.Helper()
	listing, err := p.List(t.Context(), reconcile.ListRequest{Window: always, Resume: true, Cursor: cursor})
	if err != nil {
		t.Fatal(err)
	}
	return listing
}

// reading is what a provider makes of its files: a line for each payment, or the error.
func reading(t testing.TB, p reconcile.Provider) string {
	t.Helper()
	listing, err := p.List(t.Context(), reconcile.ListRequest{Window: always, Resume: true})
	if err != nil {
		return "error: " + err.Error()
	}
	return lines(listing.Payments)
}

func readFile(t testing.TB, content, config string) string {
	t.Helper()
	return reading(t, open(t, filesOf("a.csv", content), config))
}

func lines(batches []*reconcile.Payments) string {
	var all []string
	for _, batch := range batches {
		for p := range batch.All {
			all = append(all, line(p))
		}
	}
	return strings.Join(all, "\n")
}

func line(p *reconcile.Payment) string {
	if p.Invalid != "" {
		return p.ID + " invalid: " + p.Invalid
	}
	const layout = "2006-01-02T15:04:05"
	text := fmt.Sprintf("%s %s %s %s %s/%s/%s %s", strings.Join(append([]string{p.ID}, p.AltIDs...), "="), p.OrderRef,
		p.Status, p.Currency, p.Amount, p.Captured, p.Refunded, p.CreatedAt.Format(layout))
	if !p.ChangedAt.Equal(p.CreatedAt) {
		text += " changed " + p.ChangedAt.Format(layout)
	}
	for _, r := range p.Refunds {
		text += fmt.Sprintf(", refund %s %s %s", r.Status, r.Amount, r.At.Format("01-02"))
	}
	for _, d := range p.Disputes {
		text += fmt.Sprintf(", dispute %s %s %s", d.State, d.Amount, d.At.Format("01-02"))
	}
	if p.Fragment {
		text += ", fragment"
	}
	return text
}

func ids(batches []*reconcile.Payments) string {
	var all []string
	for _, batch := range batches {
		for p := range batch.All {
			all = append(all, p.ID)
		}
	}
	return strings.Join(all, " ")
}

func equal(t testing.TB, got string, want ...string) {
	t.Helper()
	if got != strings.Join(want, "\n") {
		t.Errorf("got\n%s\nwant\n%s", got, strings.Join(want, "\n"))
	}
}

func refused(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range append(parts, "error: ") {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from\n%s", part, got)
		}
	}
}

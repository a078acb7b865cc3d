package statement

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/sourcetest"
)

// opened returns a function that names the files that were opened since it was last called.
func opened(p *Provider) func() string {
	names, source := map[string]bool{}, p.source
	p.source = func(ctx context.Context) ([]File, error) {
		files, err := source(ctx)
		for i, file := range files {
			files[i].Open = func() (io.ReadCloser, error) { names[file.Name] = true; return file.Open() }
		}
		return files, err
	}
	return func() string {
		defer clear(names)
		return strings.Join(slices.Sorted(maps.Keys(names)), " ")
	}
}

func TestOnlyTheFilesThatHoldAKeyAreReadAgain(t *testing.T) {
	t.Parallel()
	// More files than a volume has places.
	files, start := fstest.MapFS{}, at("2026-01-01 12:00")
	for i := range filesPerVolume + 4 {
		content := balance(fmt.Sprintf("txn_%d,%s,eur,5,charge,,,ch_%[1]d,,order%[1]d", i, start.AddDate(0, 0, i).Format(time.DateTime)))
		files[fmt.Sprint(i)] = &fstest.MapFile{Data: []byte(content), ModTime: start.AddDate(0, 0, i)}
	}
	p := open(t, files, "layout: stripe_balance")
	read := opened(p)
	cursor := resume(t, p, nil).Cursor
	read()

	save(files, "new", balance("txn_r,2026-10-01 10:00:00,eur,-2,refund,,,ch_7,,"))
	equal(t, holdings(resume(t, p, cursor).Payments)+"; "+read(), "order7: 1 hold 3; 7 new")
	byOrder := func(ref string) string {
		answer := must(p.Lookup(t.Context(), []reconcile.Query{{Keys: reconcile.Keys{OrderRefs: []string{ref}}}}))
		return holdings(answer.Payments) + "; " + read()
	}
	equal(t, byOrder("order7"), "order7: 1 hold 3; 7 new")
	equal(t, byOrder("order258"), "order258: 1 hold 5; 258")
	equal(t, byOrder("unknown"), "; ")

	window := reconcile.Window{From: at("2026-01-03 00:00"), To: at("2026-01-04 00:00")}
	equal(t, holdings(must(p.List(t.Context(), reconcile.ListRequest{Window: window})).Payments)+"; "+read(), "order2: 1 hold 5; 2")

	delete(files, "new")
	equal(t, byOrder("order7"), "order7: 1 hold 5; 7")
	save(files, "9", balance("txn_x,2026-01-10 12:00:00,eur,5,charge,,,ch_x,,order7"))
	equal(t, byOrder("order7"), "order7: 2 hold 10; 7 9")
}

func TestOtherSettingsDoNotUseTheIndex(t *testing.T) {
	t.Parallel()
	files := filesOf("a", paid("a", "2026-03-01 10:00"), "b", paid("b", "2026-03-02 10:00"))
	p := open(t, files, "")
	resume(t, p, nil)
	other := open(t, files, "columns: {order_id: amount}")
	other.memory = p.memory
	equal(t, ask(t, other.Lookup, reconcile.Keys{OrderRefs: []string{"10.00"}}), "a1 b1")
	equal(t, ask(t, p.Lookup, orderOne), "a1 b1")
}

func TestAChangeThatKeepsSizeAndTimeIsNoticed(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux's change times are read")
	}
	dir := t.TempDir()
	write := func(name, content string) {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		check(t, os.Chtimes(filepath.Join(dir, name), at("2026-03-03 00:00"), at("2026-03-03 00:00")))
	}
	changed := func() int64 { return changeTime(must(os.Stat(filepath.Join(dir, "a")))) }
	write("a", paid("a", "2026-03-01 10:00"))
	write("b", paid("b", "2026-03-02 10:00"))
	p := must(decode(t, "path: '*'").Open(sources.Env{Dir: dir, Memory: &sourcetest.Memory{}}))
	resume(t, p, nil)
	for before := changed(); changed() == before; {
		write("a", paid("c", "2026-03-01 10:00"))
	}
	equal(t, ask(t, p.Lookup, reconcile.Keys{PaymentIDs: []string{"c1"}}), "c1")
}

func TestAFirstRunLeavesItsLastWeekForTheNextToIndex(t *testing.T) {
	t.Parallel()
	files := filesOf("old", paid("a", "2026-02-01 10:00"), "recent", paid("b", "2026-03-02 10:00"))
	p := open(t, files, "")
	read := opened(p)
	night(t, p, "2026-03-03 03:00", nil)
	read()
	for _, want := range []string{"recent", ""} {
		ask(t, p.Lookup, reconcile.Keys{OrderRefs: []string{"unknown"}})
		equal(t, read(), want)
	}
}

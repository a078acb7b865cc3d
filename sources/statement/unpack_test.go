package statement

import (
	"archive/zip"
	"compress/gzip"
	"io"
	"slices"
	"strings"
	"testing"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func gzipped(t testing.TB, content string) string {
	var b strings.Builder
	w := gzip.NewWriter(&b)
	_, err := io.WriteString(w, content)
	check(t, err)
	check(t, w.Close())
	return b.String()
}

func zipped(t testing.TB, namesAndContents ...string) string {
	var b strings.Builder
	archive := zip.NewWriter(&b)
	for pair := range slices.Chunk(namesAndContents, 2) {
		w, err := archive.Create(pair[0])
		check(t, err)
		_, err = io.WriteString(w, pair[1])
		check(t, err)
	}
	check(t, archive.Close())
	return b.String()
}

func TestPackedFiles(t *testing.T) {
	for name, content := range map[string]string{
		"gzip": gzipped(t, clean),
		"zip":  zipped(t, "1.CSV", head+firstRow, "__MACOSX/._1.csv", "\x00", "cover.pdf", "%PDF", "march/2.csv.gz", gzipped(t, head+secondRow)),
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, readFile(t, content, ""), cleanRead)
			for end := 4; end < len(content); end += 7 {
				refused(t, readFile(t, content[:end], ""), "a.csv", "cut off")
			}
		})
	}
	refused(t, readFile(t, zipped(t, "cover.pdf", "%PDF"), ""), "holds no CSV")
	refused(t, readFile(t, zipped(t, "b.csv", clean+"p3"), ""), "a.csv/b.csv: row 4")
	refused(t, readFile(t, "\xd0\xcf\x11\xe0", ""), "save it as CSV or XLSX")
	refused(t, readFile(t, gzipped(t, gzipped(t, gzipped(t, gzipped(t, clean)))), ""), "unpack it first")
}

func TestUnpackedSizeIsLimited(t *testing.T) {
	megabyte := gzipped(t, strings.Repeat(strings.Repeat(" ", 1023)+"\n", 1024))
	refused(t, readFile(t, gzipped(t, clean)+strings.Repeat(megabyte, 100), ""), errTooLarge.Error())

	var b strings.Builder
	archive := zip.NewWriter(&b)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "b.csv", UncompressedSize64: 1 << 40})
	check(t, err)
	check(t, archive.Close())
	refused(t, readFile(t, b.String(), ""), errTooLarge.Error())
}

func FuzzFile(f *testing.F) {
	for _, seed := range []string{clean, replace(clean, ",", ";", ".", ","), gzipped(f, clean), balance(charge, refund), settlement} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, layout := range []*Layout{generic, stripeBalance, markedLedger} {
			p := open(t, filesOf("a.csv", content), "", layout)
			got := reading(t, p)
			if strings.HasPrefix(got, "error: ") && !strings.HasPrefix(got, "error: a.csv") {
				t.Fatalf("the error does not name the file: %s", got)
			}
			if again := reading(t, p); again != got {
				t.Fatalf("first %s, then %s", got, again)
			}
		}
	})
}

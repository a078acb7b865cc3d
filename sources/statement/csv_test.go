package statement

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

// splitAll starts with a small buffer, so that rows and cells straddle its end.
func splitAll(text string, bufferSize int) (rows [][]string, err error) {
	s := splitter{source: iotest.OneByteReader(strings.NewReader(text)), delimiter: ',', lineEnd: '\n', buffer: make([]byte, bufferSize)}
	for {
		cells, err := s.next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = strings.Clone(cell)
		}
		rows = append(rows, row)
	}
}

func TestSplitterReadsWhatEncodingCSVWrites(t *testing.T) {
	cell := rapid.StringOfN(rapid.SampledFrom([]rune("aé,\" \n\r;")), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.SliceOfN(cell, 1, 5), 1, 8).Draw(t, "rows")
		var text strings.Builder
		if err := csv.NewWriter(&text).WriteAll(want); err != nil {
			t.Fatal(err)
		}
		got, err := splitAll(text.String(), rapid.IntRange(0, 60).Draw(t, "buffer"))
		if err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func FuzzSplitterAgainstEncodingCSV(f *testing.F) {
	f.Add("a,\"b\"\"c\",\r\n\n\"d\ne\",f", uint8(3))
	leniency := regexp.MustCompile(`"(\s|[^\x00-\x7f]|\v)| "`)
	f.Fuzz(func(t *testing.T, text string, bufferSize uint8) {
		reader := csv.NewReader(strings.NewReader(text))
		reader.FieldsPerRecord = -1
		want, wantErr := reader.ReadAll()
		got, err := splitAll(text, int(bufferSize))
		if errors.Is(wantErr, csv.ErrQuote) && err == nil && !leniency.MatchString(text) {
			t.Fatalf("accepted, as %q, although: %v", got, wantErr)
		}
		if wantErr != nil || errors.Is(err, errManyCells) {
			return
		}
		// encoding/csv drops empty lines, and carriage returns before line ends inside cells.
		plain := func(rows [][]string) string {
			for _, row := range rows {
				for i := range row {
					row[i] = regexp.MustCompile("\r+\n").ReplaceAllString(row[i], "\n")
				}
			}
			return fmt.Sprintf("%q", slices.DeleteFunc(rows, func(row []string) bool { return len(row) == 1 && row[0] == "" }))
		}
		if err != nil || plain(got) != plain(want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

func BenchmarkSplitting(b *testing.B) {
	text := manyRows(1e6)
	b.Run("splitter", func(b *testing.B) {
		for b.Loop() {
			s := splitter{source: strings.NewReader(text), delimiter: ',', lineEnd: '\n'}
			for err := error(nil); err == nil; _, err = s.next() {
			}
		}
	})
	b.Run("encoding/csv", func(b *testing.B) {
		for b.Loop() {
			r := csv.NewReader(strings.NewReader(text))
			r.ReuseRecord = true
			for err := error(nil); err == nil; _, err = r.Read() {
			}
		}
	})
}

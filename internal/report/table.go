package report

import (
	"cmp"
	"iter"
	"strings"
	"sync/atomic"
	"time"

	"payrecon/reconcile"
)

// sheet is a sheet of the workbook, and a section of the HTML file.
type sheet struct {
	name   string
	widths []float64 // in characters
	// A list is one table of any length. Lists are read first, because the other sheets sum them up.
	list   *table
	tables func() []table
}

type table struct {
	Title, Note string
	// A column whose name starts with belowPreviousPrefix goes, in HTML, below the cell before it.
	columns []string
	rows    iter.Seq2[[]value, error]
	// Empty stands in for the rows if there are none. Without it such a table is left out.
	Empty string
}

const belowPreviousPrefix = "+"

func columnName(column string) string { return strings.TrimPrefix(column, belowPreviousPrefix) }

type valueKind uint8

const (
	blankValue valueKind = iota
	textValue
	codeValue // several lines, kept as they are
	countValue
	moneyValue
	timeValue
)

// tone is also a class in the HTML file.
type tone string

const (
	strong tone = "strong"
	good   tone = "good"
	warn   tone = "warn"
	bad    tone = "bad"
)

// value is a cell. Its text is plain.
type value struct {
	kind  valueKind
	tone  tone
	text  string
	count int
	money reconcile.Money
	at    time.Time
}

func words[T ~string](texts ...T) value {
	var text string
	if len(texts) == 1 {
		text = string(texts[0])
	} else {
		text = strings.Join(each(texts, func(t T) string { return string(t) }), ", ")
	}
	if text == "" {
		return value{}
	}
	return value{kind: textValue, text: Plain(text)}
}

func code(text string) value {
	return value{kind: codeValue, text: strings.Join(each(strings.Split(text, "\n"), Plain), "\n")}
}

func count(n int) value { return value{kind: countValue, count: n} }

func money(c reconcile.Currency, a reconcile.Amount) value {
	return value{kind: moneyValue, money: reconcile.Money{Currency: c, Amount: a}}
}

func (d *Document) timeCell(t time.Time) value {
	if t.IsZero() {
		return value{}
	}
	return value{kind: timeValue, at: t.In(d.Zone)}
}

func (v value) withTone(t tone) value {
	v.tone = t
	return v
}

func (v value) numeric() bool { return v.kind == countValue || v.kind == moneyValue }

// displayAmount pads an amount to at most 8 decimals, since a coin's 18 would be unreadable.
func displayAmount(m reconcile.Money) string { return m.Amount.Format(min(m.Currency.Decimals(), 8)) }

func (v value) String() string {
	switch v.kind {
	case countValue:
		return Number(v.count)
	case moneyValue:
		return Grouped(displayAmount(v.money))
	case timeValue:
		return v.at.Format("2006-01-02 15:04")
	default:
		return v.text
	}
}

// Grouped puts commas between the thousands of a number.
func Grouped(number string) string {
	whole, _, _ := strings.Cut(number, ".")
	for at := len(whole) - 3; at > strings.Count(whole, "-"); at -= 3 {
		number = number[:at] + "," + number[at:]
	}
	return number
}

func toned(t tone, row ...value) []value {
	for i := range row {
		row[i].tone = cmp.Or(row[i].tone, t)
	}
	return row
}

// capital starts a label with a capital letter.
func capital[T ~string](name T) string {
	label := Label(name)
	return strings.ToUpper(label[:min(1, len(label))]) + label[min(1, len(label)):]
}

func fixedRows(rows [][]value) iter.Seq2[[]value, error] {
	return rowsOf(rows, func(row []value) []value { return row })
}

func rowsOf[T any](items []T, row func(T) []value) iter.Seq2[[]value, error] {
	return streamed(func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}, row)
}

// prefetchRows reads the rows in another goroutine while the caller writes them. It returns only once that goroutine has stopped.
func prefetchRows(rows iter.Seq2[[]value, error]) iter.Seq2[[]value, error] {
	const atATime = 256
	return func(yield func([]value, error) bool) {
		var (
			batches = make(chan [][]value, 2)
			stopped atomic.Bool
			failure error
		)
		go func() {
			defer close(batches)
			var batch [][]value
			for row, err := range rows {
				failure = err
				if err != nil || stopped.Load() {
					return
				}
				batch = append(batch, row)
				if len(batch) == atATime {
					batches <- batch
					batch = nil
				}
			}
			batches <- batch
		}()
		for batch := range batches {
			for _, row := range batch {
				if !stopped.Load() && !yield(row, nil) {
					stopped.Store(true)
				}
			}
		}
		if failure != nil && !stopped.Load() {
			yield(nil, failure)
		}
	}
}

func streamed[T any](items iter.Seq2[T, error], row func(T) []value) iter.Seq2[[]value, error] {
	return func(yield func([]value, error) bool) {
		for item, err := range items {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(row(item), nil) {
				return
			}
		}
	}
}

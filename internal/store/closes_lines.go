package store

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"

	"payrecon/reconcile"
)

// A close's balance lines are stored in the table `memory`, as parts of gzipped CSV, so that a reader holds only one part at a time.
const (
	linesOwner   = "/closes"
	linesInAPart = 10_000
	lineFields   = 14
)

func partKey(closeID int64, part int) []byte { return fmt.Appendf(nil, "%d/%d", closeID, part) }

func packLines(lines []reconcile.BalanceLine) (parts [][]byte, err error) {
	for part := range slices.Chunk(lines, linesInAPart) {
		var packed bytes.Buffer
		compressor, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
		out := csv.NewWriter(compressor)
		for _, l := range part {
			// A csv.Writer keeps its first error for Error.
			_ = out.Write([]string{
				l.Provider, l.ID, string(l.Type), strconv.FormatInt(micros(l.At), 10), string(l.Currency), l.Gross.String(), l.Fee.String(),
				string(l.Charged.Currency), l.Charged.Amount.String(), l.PaymentID, l.PayoutID, l.OrderID, l.Case, l.BankLine,
			})
		}
		out.Flush()
		if err := cmp.Or(out.Error(), compressor.Close()); err != nil {
			return nil, err
		}
		parts = append(parts, packed.Bytes())
	}
	return parts, nil
}

func unpackLine(fields []string) (reconcile.BalanceLine, error) {
	at, err := strconv.ParseInt(fields[3], 10, 64)
	l := reconcile.BalanceLine{
		Provider: fields[0], ID: fields[1], Type: reconcile.LineType(fields[2]), At: fromMicros(at), Currency: reconcile.Currency(fields[4]),
		Charged: reconcile.Money{Currency: reconcile.Currency(fields[7])}, PaymentID: fields[9], PayoutID: fields[10], OrderID: fields[11],
		Case: fields[12], BankLine: fields[13],
	}
	err = cmp.Or(err, l.Gross.UnmarshalText([]byte(fields[5])), l.Fee.UnmarshalText([]byte(fields[6])), l.Charged.Amount.UnmarshalText([]byte(fields[8])))
	return l, err
}

func (s *Store) saveLines(t tx, closeID int64, parts [][]byte) error {
	for i, part := range parts {
		err := t.exec("INSERT INTO memory (shop, provider, key, name, value) VALUES (?, ?, ?, ?, ?)", s.shop, linesOwner, partKey(closeID, i), []byte("lines"), part)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) frozenLines(t tx, closeID int64, parts int) iter.Seq2[reconcile.BalanceLine, error] {
	return func(yield func(reconcile.BalanceLine, error) bool) {
		for i := range parts {
			more, err := s.yieldPart(t, partKey(closeID, i), yield)
			if err != nil {
				yield(reconcile.BalanceLine{}, fmt.Errorf("store: read a close's balance lines: %w", err))
			}
			if !more {
				return
			}
		}
	}
}

func (s *Store) yieldPart(t tx, key []byte, yield func(reconcile.BalanceLine, error) bool) (more bool, err error) {
	var packed []byte
	if err := t.get(&packed, "SELECT value FROM memory WHERE shop = ? AND provider = ? AND key = ?", s.shop, linesOwner, key); err != nil {
		return false, err
	}
	text, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return false, err
	}
	in := csv.NewReader(text)
	in.FieldsPerRecord, in.ReuseRecord = lineFields, true
	for {
		fields, err := in.Read()
		if errors.Is(err, io.EOF) {
			return true, nil
		}
		if err != nil {
			return false, err
		}
		l, err := unpackLine(fields)
		if err != nil || !yield(l, nil) {
			return false, err
		}
	}
}

package adyen

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"payrecon/reconcile"
	"payrecon/sources/statement"
)

const (
	// shopperDays is how long a stored report keeps its shopper references, which serve to compare the customer of a recent order.
	shopperDays = 90
	// maxAgeDays bounds every walk through the stored days.
	maxAgeDays = 20 * 365
)

func (r *reading) keepsShoppers(d day) bool { return d >= r.today-shopperDays }

// eraseShoppers blanks the shopper references of the stored reports that have grown too old for them.
// It notes its progress with each report, so a run that is cut short loses none.
func (r *reading) eraseShoppers(ctx context.Context) error {
	key := r.archive.prefix + "shoppers-erased"
	erasedThrough := func(d day) reconcile.Fact { return reconcile.Fact{Key: key, Value: []byte(strconv.Itoa(int(d)))} }
	first, last := r.today-maxAgeDays, r.today-shopperDays-1
	progress, err := r.archive.get(ctx, key)
	if err != nil {
		return err
	}
	for _, fact := range progress {
		if through, err := strconv.Atoi(string(fact.Value)); err == nil {
			first = day(through) + 1
		}
	}
	if first == last+1 {
		return nil
	}
	days := daysFrom(first, last)
	byDay, err := r.archive.reportsByDay(ctx, days)
	if err != nil {
		return err
	}
	for _, d := range days {
		if !byDay[d][d.report()] {
			continue
		}
		chunks, err := r.archive.withoutShoppers(ctx, d.report())
		if err != nil {
			return fmt.Errorf("%s: %w", d.report(), err)
		}
		if err := r.archive.memory.Remember(ctx, append(chunks, erasedThrough(d))); err != nil {
			return fmt.Errorf("erase shopper references: %w", err)
		}
	}
	// This also takes the mark back after a run whose clock was ahead.
	if err := r.archive.memory.Remember(ctx, []reconcile.Fact{erasedThrough(last)}); err != nil {
		return fmt.Errorf("erase shopper references: %w", err)
	}
	return nil
}

// withoutShoppers returns new values for those chunks of a report that hold a shopper reference.
// Every entry stays in its chunk, so the index holds.
func (a *archive) withoutShoppers(ctx context.Context, name string) (changed []reconcile.Fact, err error) {
	keys, chunks, err := a.chunks(ctx, name, anyKey)
	if err != nil {
		return nil, err
	}
	var u unpacker
	zip := newZip()
	for i, chunk := range chunks {
		var r report
		err := u.unpack(chunk, func(header []byte, e entry) {
			r.header = header
			r.entries = append(r.entries, e)
		})
		if err != nil {
			return nil, err
		}
		plain, erased := appendText(nil, r.header), false
		for _, e := range r.entries {
			rows, err := blankShoppers(r.header, e.rows)
			if err != nil {
				return nil, err
			}
			erased = erased || !bytes.Equal(rows, e.rows)
			e.rows = rows
			plain = appendEntry(plain, e)
		}
		if erased {
			changed = append(changed, reconcile.Fact{Key: keys[i], Value: compress(zip, plain)})
		}
	}
	return changed, nil
}

func blankShoppers(header, rows []byte) ([]byte, error) {
	table, err := csv.NewReader(bytes.NewReader(slices.Concat(header, rows))).ReadAll()
	if err != nil || len(table) == 0 {
		return nil, errDamaged
	}
	column := slices.Index(table[0], accounting.Columns[statement.CustomerID][0])
	if column < 0 {
		return rows, nil
	}
	for _, row := range table[1:] {
		row[column] = ""
	}
	var blanked bytes.Buffer
	err = csv.NewWriter(&blanked).WriteAll(table[1:])
	return blanked.Bytes(), err
}

// accountingWithoutShoppers is for a report that is already too old for shopper references when it is downloaded.
func accountingWithoutShoppers() *statement.Layout {
	columns := maps.Clone(accounting.Columns)
	delete(columns, statement.CustomerID)
	return &statement.Layout{Columns: columns, Required: accounting.Required}
}

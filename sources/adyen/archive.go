package adyen

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"payrecon/reconcile"
)

// archive keeps reports in the provider's memory, under these keys:
//
//	day/DATE        a fact for each report filed under the day, by its name; an empty one says that Adyen had none
//	index/REPORT    which chunks have which keys
//	rows/REPORT/N   a chunk
//	batches         a fact for each settlement report, by its number, with its day
//	shoppers-erased the last day whose report has lost its shopper references
type archive struct {
	memory reconcile.Memory
	prefix string

	mu sync.Mutex
	// unsaved is what the memory dropped, so that a dry run too downloads a report once.
	unsaved map[string][]reconcile.Fact
}

func (a *archive) key(kind, name string) string { return a.prefix + kind + "/" + name }

// put is all or nothing, as Remember is. The first fact's value tells whether the memory took them.
func (a *archive) put(ctx context.Context, facts ...reconcile.Fact) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.memory.Remember(ctx, facts); err != nil {
		return fmt.Errorf("store a report: %w", err)
	}
	saved, err := a.memory.Recall(ctx, []string{facts[0].Key})
	if slices.ContainsFunc(saved, func(f reconcile.Fact) bool {
		return f.Name == facts[0].Name && string(f.Value) == string(facts[0].Value)
	}) {
		return err
	}
	if a.unsaved == nil {
		a.unsaved = map[string][]reconcile.Fact{}
	}
	for _, fact := range facts {
		a.unsaved[fact.Key] = append(a.unsaved[fact.Key], fact)
	}
	return err
}

// get returns a key's facts with the latest last.
func (a *archive) get(ctx context.Context, keys ...string) ([]reconcile.Fact, error) {
	facts, err := a.memory.Recall(ctx, keys)
	if err != nil {
		return nil, fmt.Errorf("read the stored reports: %w", err)
	}
	for _, key := range keys {
		facts = append(facts, a.unsaved[key]...)
	}
	return facts, nil
}

func (a *archive) store(ctx context.Context, d day, r *report, more ...reconcile.Fact) error {
	index, chunks := pack(r)
	facts := append([]reconcile.Fact{
		{Key: a.key("day", d.String()), Name: r.name, Value: []byte{formatVersion}},
		{Key: a.key("index", r.name), Value: index},
	}, more...)
	for number, chunk := range chunks {
		facts = append(facts, reconcile.Fact{Key: a.key("rows", r.name+"/"+strconv.Itoa(number)), Value: chunk})
	}
	return a.put(ctx, facts...)
}

func (a *archive) storeAbsence(ctx context.Context, d day) error {
	return a.put(ctx, reconcile.Fact{Key: a.key("day", d.String()), Name: d.report()})
}

func (a *archive) storeBatch(ctx context.Context, d day, r *report, number int) error {
	return a.store(ctx, d, r, reconcile.Fact{Key: a.prefix + "batches", Name: strconv.Itoa(number), Value: []byte(strconv.Itoa(int(d)))})
}

// batches returns the day that each stored settlement report is filed under, by its number.
func (a *archive) batches(ctx context.Context) (map[int]day, error) {
	facts, err := a.get(ctx, a.prefix+"batches")
	days := map[int]day{}
	for _, fact := range facts {
		number, numberErr := strconv.Atoi(fact.Name)
		d, dayErr := strconv.Atoi(string(fact.Value))
		days[number] = day(d)
		if numberErr != nil || dayErr != nil {
			return nil, errDamaged
		}
	}
	return days, err
}

// dayReports says which of a day's reports are stored, by name. False means that Adyen was asked and had none.
type dayReports map[string]bool

func (s dayReports) reports() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(name string) bool { return !s[name] })
}

func (a *archive) reportsByDay(ctx context.Context, days []day) (map[day]dayReports, error) {
	byDay, byKey := map[day]dayReports{}, map[string]dayReports{}
	for _, d := range days {
		byDay[d] = dayReports{}
		byKey[a.key("day", d.String())] = byDay[d]
	}
	facts, err := a.get(ctx, slices.Collect(maps.Keys(byKey))...)
	for _, fact := range facts {
		byKey[fact.Key][fact.Name] = byKey[fact.Key][fact.Name] || len(fact.Value) > 0
	}
	return byDay, err
}

func anyKey(uint32) bool { return true }

// scan visits at least the entries of a report that have a wanted key.
func (a *archive) scan(ctx context.Context, name string, wanted func(hash uint32) bool, visit func(header []byte, e entry)) error {
	_, chunks, err := a.chunks(ctx, name, wanted)
	var u unpacker
	for i := 0; err == nil && i < len(chunks); i++ {
		err = u.unpack(chunks[i], visit)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// chunks returns those of a report that may have a wanted key, and the keys that they are stored under.
func (a *archive) chunks(ctx context.Context, name string, wanted func(hash uint32) bool) (keys []string, chunks [][]byte, err error) {
	index, err := a.values(ctx, a.key("index", name))
	if err != nil {
		return nil, nil, err
	}
	numbers, err := chunksWith(index[0], wanted)
	if err != nil || len(numbers) == 0 {
		return nil, nil, err
	}
	for _, number := range numbers {
		keys = append(keys, a.key("rows", fmt.Sprintf("%s/%d", name, number)))
	}
	chunks, err = a.values(ctx, keys...)
	return keys, chunks, err
}

// values returns one for each key.
func (a *archive) values(ctx context.Context, keys ...string) ([][]byte, error) {
	facts, err := a.get(ctx, keys...)
	if err != nil {
		return nil, err
	}
	byKey := map[string][]byte{}
	for _, fact := range facts {
		byKey[fact.Key] = fact.Value
	}
	values := make([][]byte, len(keys))
	for i, key := range keys {
		values[i] = byKey[key]
		if values[i] == nil {
			return nil, errDamaged
		}
	}
	return values, nil
}

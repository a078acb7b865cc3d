package statement

import (
	"context"
	"encoding/json"

	"payrecon/reconcile"
)

// Catalog is the index for a reader in another package, which chooses the keys and what else is remembered of each file.
type Catalog struct{ index *index }

// OpenCatalog recalls what is known of the files. Reader names the settings: what other settings have read is forgotten.
// Catalogs that share a memory need different names. Without a memory a catalog knows no file.
func OpenCatalog(ctx context.Context, memory reconcile.Memory, name, reader string) (*Catalog, error) {
	if memory != nil {
		memory = namedMemory{memory, name + "/"}
	}
	x, err := openIndex(ctx, memory, reader)
	return &Catalog{x}, err
}

// Summary returns what was entered with the file as it now is.
func (c *Catalog) Summary(file *File) (summary json.RawMessage, known bool) {
	entry, known := c.index.files[file.version()]
	return entry.Foreign, known
}

// Holding returns those of the files that may hold one of the keys, which are hashes.
func (c *Catalog) Holding(ctx context.Context, files []*File, keys []uint64) ([]*File, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	return c.index.holding(ctx, files, keys)
}

// CatalogEntry is what a reader found in a file.
type CatalogEntry struct {
	File    *File
	Summary json.RawMessage
	Keys    []uint64
}

// Enter remembers the entries, and forgets the files that are no longer present.
func (c *Catalog) Enter(ctx context.Context, entries []CatalogEntry, present []*File) error {
	read := make([]newFile, len(entries))
	for i, entry := range entries {
		read[i] = newFile{entry.File.version(), summary{Foreign: entry.Summary}, keyList{entry.Keys}, true}
	}
	return c.index.enter(ctx, read, present)
}

// Identity is the same for as long as a file keeps its name, size and time of saving.
func (f *File) Identity() string { return f.identity() }

// Version also changes when a file was written to and kept its identity, where the system records that.
func (f *File) Version() string { return f.version() }

// namedMemory puts a prefix before every key.
type namedMemory struct {
	memory reconcile.Memory
	prefix string
}

func (m namedMemory) Remember(ctx context.Context, facts []reconcile.Fact) error {
	named := make([]reconcile.Fact, len(facts))
	for i, fact := range facts {
		named[i] = reconcile.Fact{Key: m.prefix + fact.Key, Name: fact.Name, Value: fact.Value}
	}
	return m.memory.Remember(ctx, named)
}

func (m namedMemory) Recall(ctx context.Context, keys []string) ([]reconcile.Fact, error) {
	named := make([]string, len(keys))
	for i, key := range keys {
		named[i] = m.prefix + key
	}
	facts, err := m.memory.Recall(ctx, named)
	for i := range facts {
		facts[i].Key = facts[i].Key[len(m.prefix):]
	}
	return facts, err
}

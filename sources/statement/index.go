package statement

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"

	"payrecon/reconcile"
)

// The index remembers which files hold a key, so that old files are not searched. Files are entered in volumes, and a volume's
// entries are divided into blocks by their keys. Finding a key then reads one block of each volume, and a new file changes only the last volume.
// Entries are only added, and a volume's number is never used again, so a reader needs no lock.
const (
	catalogKey = "file-catalog"

	blockBits = 7
	blocks    = 1 << blockBits
	// An entry is 32 bits of a key, and a byte for the file's place in its volume.
	entrySize        = 5
	filesPerVolume   = 256
	entriesPerVolume = 128 << 10
)

func blockOf(key uint64) int             { return int(key >> (64 - blockBits)) }
func blockName(volume, block int) string { return fmt.Sprintf("file-keys/%d/%d", volume, block) }

// catalog lists the files that were read.
type catalog struct {
	// Reader names the settings and the build that read them. Others may find other keys in the same files.
	Reader string                 `json:"reader"`
	Files  map[string]catalogFile `json:"files"` // by version
	// Volume is the one being filled, and the other two say how full it is. It counts from 1.
	Volume  int `json:"volume"`
	Places  int `json:"places"`
	Entries int `json:"entries"`
}

type catalogFile struct {
	summary
	Volume int `json:"volume,omitempty"` // 0 if its keys were not entered
	Place  int `json:"place,omitempty"`
}

// index is what one run has recalled. Without a memory it knows no file.
type index struct {
	memory reconcile.Memory
	reader string
	files  map[string]catalogFile
	blocks map[string][]byte
}

func (p *Provider) openIndex(ctx context.Context) (*index, error) {
	reader := fmt.Sprint(p.settings, " ", p.plans[0].shopZone)
	for _, plan := range p.plans {
		reader += fmt.Sprintf(" %04x", uint16(idKey(plan.Title))) //nolint:gosec // a short hash
	}
	return openIndex(ctx, p.memory, reader)
}

func openIndex(ctx context.Context, memory reconcile.Memory, reader string) (*index, error) {
	x := &index{memory: memory, reader: reader, blocks: map[string][]byte{}}
	if build, ok := debug.ReadBuildInfo(); ok {
		x.reader += " " + build.Main.Version
	}
	if x.memory == nil {
		return x, nil
	}
	c, err := x.catalog(ctx)
	if c.Reader == x.reader {
		x.files = c.Files
	}
	return x, err
}

func (x *index) catalog(ctx context.Context) (catalog, error) {
	facts, err := x.memory.Recall(ctx, []string{catalogKey})
	var c catalog
	if err == nil && len(facts) > 0 {
		err = json.Unmarshal(facts[0].Value, &c)
	}
	if err != nil {
		return catalog{}, fmt.Errorf("recall what is known of the files: %w", err)
	}
	return c, nil
}

func (x *index) hasKeysOf(file *File) bool { return x.files[file.version()].Volume != 0 }

// holding returns those of the files that may hold one of the keys.
func (x *index) holding(ctx context.Context, files []*File, keys []uint64) (found []*File, err error) {
	volumes := map[int]*[filesPerVolume]*File{}
	for _, file := range files {
		entry := x.files[file.version()]
		if entry.Volume == 0 {
			found = append(found, file)
			continue
		}
		if volumes[entry.Volume] == nil {
			volumes[entry.Volume] = new([filesPerVolume]*File)
		}
		volumes[entry.Volume][entry.Place] = file
	}
	wanted := map[int]map[uint32]bool{} // by block
	likely := newBitFilter(8 * len(keys))
	for _, key := range keys {
		if wanted[blockOf(key)] == nil {
			wanted[blockOf(key)] = map[uint32]bool{}
		}
		wanted[blockOf(key)][uint32(key)] = true //nolint:gosec // an entry keeps these bits
		likely.add(key & 0xffffffff)
	}
	for volume, places := range volumes {
		if err := x.recall(ctx, volume, slices.Collect(maps.Keys(wanted))); err != nil {
			return nil, err
		}
		for block, keys := range wanted {
			for entries := x.blocks[blockName(volume, block)]; len(entries) >= entrySize; entries = entries[entrySize:] {
				key, place := binary.LittleEndian.Uint32(entries), entries[entrySize-1]
				if likely.mayHave(uint64(key)) && keys[key] && places[place] != nil {
					found = append(found, places[place])
					places[place] = nil
				}
			}
		}
	}
	return found, nil
}

func (x *index) recall(ctx context.Context, volume int, wanted []int) error {
	var names []string
	for _, block := range wanted {
		name := blockName(volume, block)
		if _, recalled := x.blocks[name]; !recalled {
			names = append(names, name)
		}
	}
	facts, err := x.memory.Recall(ctx, names)
	if err != nil {
		return fmt.Errorf("recall the keys of the files: %w", err)
	}
	for _, name := range names {
		x.blocks[name] = nil
	}
	for _, fact := range facts {
		x.blocks[fact.Key] = fact.Value
	}
	return nil
}

// newFile is a file that was read and is not yet in the index.
type newFile struct {
	version string
	summary
	keys    keyList
	hasKeys bool
}

// enter adds files to the index, and forgets those that are no longer present.
func (x *index) enter(ctx context.Context, read []newFile, present []*File) error {
	if x.memory == nil || len(read) == 0 {
		return nil
	}
	before, err := x.catalog(ctx)
	if err != nil {
		return err
	}
	c := before
	c.Reader = x.reader
	c.Files = map[string]catalogFile{}
	for _, file := range present {
		if entry, known := before.Files[file.version()]; known && before.Reader == x.reader {
			c.Files[file.version()] = entry
		}
	}
	volumes, err := x.fill(ctx, &c, read)
	if err != nil {
		return err
	}
	// The volumes whose files are all gone are emptied.
	inUse := map[int]bool{0: true}
	for _, entry := range c.Files {
		inUse[entry.Volume] = true
	}
	for _, entry := range before.Files {
		if !inUse[entry.Volume] {
			volumes[entry.Volume] = new([blocks][]byte)
		}
	}
	encoded, err := json.Marshal(c)
	if err != nil {
		return err
	}
	facts := []reconcile.Fact{{Key: catalogKey, Value: encoded}}
	for number, volume := range volumes {
		for block, entries := range volume {
			facts = append(facts, reconcile.Fact{Key: blockName(number, block), Value: entries})
		}
	}
	return x.memory.Remember(ctx, facts)
}

// fill enters the files in the catalog, and returns the volumes that their keys have changed.
func (x *index) fill(ctx context.Context, c *catalog, read []newFile) (map[int]*[blocks][]byte, error) {
	volumes := map[int]*[blocks][]byte{}
	for _, file := range read {
		if !file.hasKeys {
			c.Files[file.version] = catalogFile{summary: file.summary}
			continue
		}
		if c.Volume == 0 || c.Places == filesPerVolume || c.Entries+file.keys.len() > entriesPerVolume {
			c.Volume++
			c.Places = 0
			c.Entries = 0
			volumes[c.Volume] = new([blocks][]byte)
		}
		if volumes[c.Volume] == nil {
			stored, err := x.wholeVolume(ctx, c.Volume)
			if err != nil {
				return nil, err
			}
			volumes[c.Volume] = stored
		}
		volume := volumes[c.Volume]
		for _, chunk := range file.keys {
			for _, key := range chunk {
				block := &volume[blockOf(key)]
				*block = append(binary.LittleEndian.AppendUint32(*block, uint32(key)), byte(c.Places)) //nolint:gosec // see entrySize
			}
		}
		c.Files[file.version] = catalogFile{file.summary, c.Volume, c.Places}
		c.Places++
		c.Entries += file.keys.len()
	}
	return volumes, nil
}

// wholeVolume recalls a volume anew, since this run may have added to it.
func (x *index) wholeVolume(ctx context.Context, number int) (*[blocks][]byte, error) {
	all := make([]int, blocks)
	for block := range all {
		all[block] = block
		delete(x.blocks, blockName(number, block))
	}
	if err := x.recall(ctx, number, all); err != nil {
		return nil, err
	}
	volume := new([blocks][]byte)
	for block := range volume {
		volume[block] = slices.Clip(x.blocks[blockName(number, block)])
	}
	return volume, nil
}

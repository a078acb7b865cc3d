package reconcile

import (
	"encoding/binary"
	"strings"
	"time"
	"unsafe"
)

// packed holds records as bytes in a few large strings. A million records then cost the garbage
// collector nothing and take a fifth of the memory of structs. The layout is never stored or hashed; see Digest for that.
type packed struct {
	full    []Chunk
	current packer
	count   int

	labels   []labels
	labelsAt map[labels]int
	recent   [64]uint32
	// nets are by label. They are summed while reading, apart from the comparison that they check.
	nets []net
}

type net struct {
	sum     Amount
	counted bool // a currency that only excluded records have gets no total
}

func (n *net) add(a Amount) { n.sum, n.counted = n.sum.Add(a), true }

const (
	firstChunkSize = 1 << 10
	maxChunkSize   = 256 << 10
	// fixedSize bounds the part of a record that is not text.
	fixedSize = 192
)

// begin makes room for a record with this much text, and returns the chunk to append it to.
func (p *packed) begin(textSize int) packer {
	if need := textSize + fixedSize; cap(p.current)-len(p.current) < need {
		size := min(max(2*cap(p.current), firstChunkSize), maxChunkSize)
		p.Chunks()
		p.current = make(packer, 0, max(size, need))
	}
	return append(p.current, 0)
}

// commit writes the record's length in the byte before it. A record that is too long for that ends its chunk.
func (p *packed) commit(w packer) {
	start := len(p.current)
	p.current = w
	p.count++
	if length := len(w) - start - 1; length <= 0xff {
		w[start] = byte(length)
	} else {
		p.Chunks()
	}
}

// Chunks returns every record written so far.
func (p *packed) Chunks() []Chunk {
	if len(p.current) > 0 {
		// These bytes are never written again: the next record starts after them.
		p.full = append(p.full, Chunk(unsafe.String(&p.current[0], len(p.current))))
		p.current = p.current[len(p.current):]
	}
	return p.full
}

func (p *packed) Len() int { return p.count }

// Nets sums the records that are in scope.
func (p *packed) Nets() (sums Sums) {
	for i, net := range p.nets {
		if net.counted {
			sums.Add(p.labels[i].currency, net.sum)
		}
	}
	return sums
}

// Chunk is some of a batch's records. Text that is read from it points into the chunk and stays valid.
type Chunk string

// Offsets yields where each record starts.
func (c Chunk) Offsets(yield func(int) bool) {
	for at := 0; at < len(c) && yield(at+1) && c[at] != 0; {
		at += 1 + int(c[at])
	}
}

func (c Chunk) At(offset int) Record { return Record{string(c), offset} }

// Record is an order or a payment that is not yet unpacked. The batch that it came from reads it.
type Record struct {
	data string
	at   int
}

func (r Record) ID() string { return r.text() }

// Ref is an order's reference, or the order that a payment names.
func (r Record) Ref() string {
	r.skipText()
	return r.text()
}

// labels are the words of a record that few values share, so each set of them is kept once.
type labels struct {
	currency Currency
	raw      string
	other    string // an order's provider, or a payment's method
	status   Status
}

func (p *packed) label(l *labels) uint64 {
	slot := uint(l.status)*7 + uint(len(l.raw))*3 + uint(len(l.other))
	for i := range len(l.currency) {
		slot = slot*5 + uint(l.currency[i])
	}
	// Hashing four strings would cost as much as all the rest of a record.
	recent := &p.recent[slot%uint(len(p.recent))]
	if int(*recent) >= len(p.labels) || p.labels[*recent] != *l {
		at, known := p.labelsAt[*l]
		if !known {
			at = len(p.labels)
			if at == 0 {
				p.labelsAt = map[labels]int{}
			}
			p.labels = append(p.labels, labels{Currency(strings.Clone(string(l.currency))), strings.Clone(l.raw), strings.Clone(l.other), l.status})
			p.labelsAt[p.labels[at]], p.nets = at, append(p.nets, net{})
		}
		*recent = uint32(at)
	}
	return uint64(*recent)
}

type packer []byte

func (p packer) number(n uint64) packer { return binary.AppendUvarint(p, n) }
func (p packer) text(s string) packer   { return append(p.number(uint64(len(s))), s...) }

func bit(set bool, value byte) byte {
	if set {
		return value
	}
	return 0
}

const attosPerCent = attosPerUnit / 100

// amount spends two or three bytes on an everyday price.
func (p packer) amount(a Amount) packer {
	if cents := uint64(a.attos) / attosPerCent; uint64(a.whole) < 1<<50 && cents*attosPerCent == uint64(a.attos) {
		return p.number((uint64(a.whole)*100 + cents) << 1)
	}
	return p.number(uint64(a.attos)<<1 | 1).number(uint64(a.whole))
}

// seconds rounds down, which leaves a record on its side of any window's edge.
// A time that no order or payment can have counts as unknown, which is 0.
func seconds(t time.Time) uint64 {
	if s := uint64(t.Unix()); s < 1<<37 {
		return s
	}
	return 0
}

// times writes the second time as its distance from the first, which is mostly one byte.
func (p packer) times(first, second uint64) packer {
	return append(p, byte(first), byte(first>>8), byte(first>>16), byte(first>>24), byte(first>>32)).number(second - first)
}

func (r *Record) byte() byte {
	r.at++
	return r.data[r.at-1]
}

func (r *Record) number() (n uint64) {
	for shift := uint(0); ; shift += 7 {
		b := r.byte()
		n |= uint64(b&0x7f) << (shift & 63)
		if b < 0x80 {
			return n
		}
	}
}

func (r *Record) text() string {
	length := int(r.number())
	r.at += length
	return r.data[r.at-length : r.at]
}

func (r *Record) skipText() {
	length := int(r.number())
	r.at += length
}

func (r *Record) amount() Amount {
	n := r.number()
	if n&1 == 0 {
		return Amount{int64(n >> 1 / 100), int64(n>>1%100) * attosPerCent}
	}
	return Amount{int64(r.number()), int64(n >> 1)}
}

// moment reads the first of two times, in seconds.
func (r *Record) moment() uint64 {
	b := r.data[r.at : r.at+5]
	r.at += 5
	return uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 | uint64(b[4])<<32
}

func (r *Record) times() (first, second time.Time) {
	at := r.moment()
	return fromSeconds(at), fromSeconds(at + r.number())
}

func fromSeconds(s uint64) time.Time {
	if s == 0 {
		return time.Time{}
	}
	return time.Unix(int64(s), 0).UTC()
}

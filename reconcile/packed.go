package reconcile

import (
	"encoding/binary"
	"strings"
	"time"
)

// packed holds records as bytes in a few large strings. A million records then cost the garbage
// collector nothing and take a quarter of the memory of structs. The layout is never stored.
type packed struct {
	full    []string
	current strings.Builder
	scratch packer
	count   int
}

const (
	firstChunkSize = 1 << 10
	maxChunkSize   = 1 << 20
)

// commit appends the record in scratch, led by its length.
func (p *packed) commit() {
	var buffer [binary.MaxVarintLen64]byte
	length := binary.AppendUvarint(buffer[:0], uint64(len(p.scratch)))
	if need := len(length) + len(p.scratch); p.current.Cap()-p.current.Len() < need {
		size := min(max(2*p.current.Cap(), firstChunkSize), maxChunkSize)
		p.seal()
		p.current.Grow(max(size, need))
	}
	p.current.Write(length)
	p.current.Write(p.scratch)
	p.scratch = p.scratch[:0]
	p.count++
}

// seal returns every chunk written so far.
func (p *packed) seal() []string {
	if p.current.Len() > 0 {
		p.full = append(p.full, p.current.String())
	}
	p.current.Reset()
	return p.full
}

// records yields each record. Text read from it points into the chunk and stays valid.
func (p *packed) records(yield func(unpacker) bool) {
	for _, chunk := range p.seal() {
		for rest := (unpacker{data: chunk}); rest.at < len(chunk); {
			if !yield(unpacker{data: rest.text()}) {
				return
			}
		}
	}
}

type packer []byte

func (p *packer) number(n uint64) { *p = binary.AppendUvarint(*p, n) }

func (p *packer) text(s string) {
	p.number(uint64(len(s)))
	*p = append(*p, s...)
}

func (p *packer) flags(flags ...bool) {
	var bits byte
	for i, set := range flags {
		if set {
			bits |= 1 << i
		}
	}
	*p = append(*p, bits)
}

const attosPerCent = attosPerUnit / 100

// amount spends two or three bytes on an everyday price.
func (p *packer) amount(a Amount) {
	if uint64(a.whole) < 1<<50 && a.attos%attosPerCent == 0 {
		p.number(uint64(a.whole*100+a.attos/attosPerCent) << 1)
		return
	}
	p.number(uint64(a.attos)<<1 | 1)
	p.number(uint64(a.whole))
}

// time keeps whole seconds, rounded down, which leaves a record on its side of any window's edge.
// A time that no order or payment can have counts as unknown.
func (p *packer) time(t time.Time) {
	if t.Unix() <= 0 || t.After(never) {
		p.number(0)
		return
	}
	p.number(uint64(t.Unix()))
}

type unpacker struct {
	data string
	at   int
}

func (u *unpacker) byte() byte {
	u.at++
	return u.data[u.at-1]
}

func (u *unpacker) number() (n uint64) {
	for shift := 0; ; shift += 7 {
		b := u.byte()
		if n |= uint64(b&0x7f) << shift; b < 0x80 {
			return n
		}
	}
}

func (u *unpacker) text() string {
	length := int(u.number())
	u.at += length
	return u.data[u.at-length : u.at]
}

func (u *unpacker) amount() Amount {
	n := u.number()
	if n&1 == 0 {
		return Amount{int64(n >> 1 / 100), int64(n>>1%100) * attosPerCent}
	}
	return Amount{int64(u.number()), int64(n >> 1)}
}

func (u *unpacker) time() time.Time {
	if seconds := u.number(); seconds != 0 {
		return time.Unix(int64(seconds), 0).UTC()
	}
	return time.Time{}
}

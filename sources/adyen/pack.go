package adyen

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"

	"github.com/cespare/xxhash/v2"
)

// Stores hold reports in this format for good, so a change needs a new version, and a reader for the old ones.
// Every value starts with the version. A text is its length as a uvarint, then its bytes.
//
//	index: for each payment id and order reference, 4 bytes of its XXH64 and 4 of its chunk's number, little-endian
//	chunk: gzip of the CSV header as a text, then for each entry the texts id, order reference, opens ("1" or ""), rows
const (
	formatVersion = 1
	indexStride   = 8
	// chunkBytes is what a look-up unpacks to get at one payment.
	chunkBytes = 32 << 10
)

var (
	errNewerFormat = errors.New("a later release of payrecon stored it; upgrade")
	errDamaged     = errors.New("the stored copy is damaged; restore the store from a backup")
)

func hashOf(key string) uint32 { return uint32(xxhash.Sum64String(key)) } // the low half is meant

func appendText[T string | []byte](to []byte, text T) []byte {
	return append(binary.AppendUvarint(to, uint64(len(text))), text...)
}

func appendEntry(to []byte, e entry) []byte {
	opens := ""
	if e.opens {
		opens = "1"
	}
	return appendText(appendText(appendText(appendText(to, e.id), e.orderRef), opens), e.rows)
}

func newZip() *gzip.Writer {
	zip, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return zip
}

func compress(zip *gzip.Writer, plain []byte) []byte {
	chunk := bytes.NewBuffer([]byte{formatVersion})
	zip.Reset(chunk)
	_, _ = zip.Write(plain) // a buffer takes everything
	_ = zip.Close()
	return chunk.Bytes()
}

func pack(r *report) (index []byte, chunks [][]byte) {
	index = []byte{formatVersion}
	zip := newZip()
	plain := appendText(nil, r.header)
	headerBytes, number := len(plain), uint32(0)
	for i, e := range r.entries {
		plain = appendEntry(plain, e)
		for _, key := range [...]string{e.id, e.orderRef} {
			index = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(index, hashOf(key)), number)
		}
		if len(plain) >= chunkBytes || i == len(r.entries)-1 {
			chunks = append(chunks, compress(zip, plain))
			plain = plain[:headerBytes]
			number++
		}
	}
	return index, chunks
}

func unversioned(value []byte) ([]byte, error) {
	switch {
	case len(value) == 0:
		return nil, errDamaged
	case value[0] != formatVersion:
		return nil, errNewerFormat
	}
	return value[1:], nil
}

// chunksWith returns, in order, the chunks that may have a wanted key.
func chunksWith(index []byte, wanted func(hash uint32) bool) (numbers []uint32, err error) {
	index, err = unversioned(index)
	for ; len(index) >= indexStride; index = index[indexStride:] {
		number := binary.LittleEndian.Uint32(index[4:])
		if (len(numbers) == 0 || numbers[len(numbers)-1] != number) && wanted(binary.LittleEndian.Uint32(index)) {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}

// unpacker reuses its memory, so an entry's rows are valid only until the next chunk is unpacked.
type unpacker struct {
	zip   gzip.Reader
	plain bytes.Buffer
}

func (u *unpacker) unpack(chunk []byte, visit func(header []byte, e entry)) error {
	chunk, err := unversioned(chunk)
	if err != nil {
		return err
	}
	u.plain.Reset()
	if err = u.zip.Reset(bytes.NewReader(chunk)); err == nil {
		_, err = io.Copy(&u.plain, &u.zip) // we packed it
	}
	text := func() []byte {
		size, sizeErr := binary.ReadUvarint(&u.plain)
		if sizeErr != nil || size > uint64(len(u.plain.Bytes())) {
			err = errDamaged
			return nil
		}
		return u.plain.Next(int(size)) // checked above
	}
	for header := text(); err == nil && u.plain.Len() > 0; {
		visit(header, entry{string(text()), string(text()), len(text()) > 0, text()})
	}
	if err != nil {
		return errDamaged
	}
	return nil
}

package statement

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"strings"
	"unsafe"
)

const (
	maxRowBytes = 1 << 20
	maxCells    = 2000
)

var (
	errLongRow   = fmt.Errorf("longer than the limit of %d MiB; look for a quote that is never closed", maxRowBytes>>20)
	errManyCells = fmt.Errorf("more cells than the limit of %d; export fewer columns", maxCells)
	errOpenQuote = errors.New("the file ends inside a quoted cell, so it is cut off; export it again")
	errBadQuote  = errors.New("text follows a closing quote; a quote inside a quoted cell must be doubled")
	errNeedMore  = errors.New("the row goes on beyond the buffer")
)

// view is text that shares its memory with b, and is valid until b is written to.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) } //nolint:gosec // see above

// splitter reads delimited text without allocating, which encoding/csv does for every row.
// Beyond RFC 4180 it allows spaces around a quoted cell, and quotes within a bare one.
type splitter struct {
	source             io.Reader
	delimiter, lineEnd byte

	buffer  []byte
	unread  string // a view of buffer
	drained bool
	cells   []string
	scratch []byte
	row     int
	unended bool
}

func (s *splitter) rowNumber() int   { return s.row }
func (s *splitter) endsMidRow() bool { return s.unended }

func (s *splitter) next() ([]string, error) {
	s.row++
	for {
		if s.unread == "" && s.drained {
			return nil, io.EOF
		}
		err := s.split()
		switch {
		case err == nil && len(s.cells) > maxCells:
			return nil, errManyCells
		case err == nil:
			return s.cells, nil
		case errors.Is(err, errNeedMore):
			err = s.fill()
		}
		if err != nil {
			return nil, err
		}
	}
}

func (s *splitter) fill() error {
	if len(s.unread) >= maxRowBytes {
		return errLongRow
	}
	if len(s.unread) == len(s.buffer) {
		s.buffer = make([]byte, max(2*len(s.buffer), 64<<10))
	}
	n := copy(s.buffer, s.unread)
	// Not io.ReadFull, whose error at the end of the file is the one that gzip gives for a file cut off.
	for n < len(s.buffer) && !s.drained {
		read, err := s.source.Read(s.buffer[n:])
		n += read
		s.drained = errors.Is(err, io.EOF)
		if err != nil && !s.drained {
			return err
		}
	}
	s.unread = view(s.buffer[:n])
	return nil
}

func (s *splitter) split() error {
	line, rest := s.unread, ""
	end := strings.IndexByte(line, s.lineEnd)
	if end >= 0 {
		line, rest = line[:end], line[end+1:]
	} else if !s.drained {
		return errNeedMore
	}
	if strings.IndexByte(line, '"') >= 0 {
		return s.splitQuoted()
	}
	s.cells = splitBare(s.cells[:0], strings.TrimSuffix(line, "\r"), s.delimiter)
	s.unread = rest
	s.unended = end < 0
	return nil
}

// splitBare compares eight bytes at a time, as cells are too short to repay a call of IndexByte.
func splitBare(cells []string, line string, delimiter byte) []string {
	const ones, low7 = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	start, i := 0, 0
	for ; i+8 <= len(line) && len(cells) <= maxCells; i += 8 {
		word := binary.LittleEndian.Uint64([]byte(line[i:i+8])) ^ ones*uint64(delimiter)
		// The top bit of each byte that is now zero.
		for hits := ^((word&low7 + low7) | word | low7); hits != 0; hits &= hits - 1 {
			end := i + bits.TrailingZeros64(hits)/8
			cells = append(cells, line[start:end])
			start = end + 1
		}
	}
	for ; i < len(line) && len(cells) <= maxCells; i++ {
		if line[i] == delimiter {
			cells = append(cells, line[start:i])
			start = i + 1
		}
	}
	return append(cells, line[start:])
}

func (s *splitter) splitQuoted() error {
	s.cells, s.scratch = s.cells[:0], s.scratch[:0]
	for rest := s.unread; len(s.cells) <= maxCells; rest = rest[1:] {
		var cell string
		inner, quoted := strings.CutPrefix(strings.TrimLeft(rest, " "), `"`)
		if quoted {
			var closed bool
			cell, rest, closed = s.unquote(inner)
			if !closed && s.drained {
				return errOpenQuote
			}
		}
		end := 0
		for end < len(rest) && rest[end] != s.delimiter && rest[end] != s.lineEnd {
			end++
		}
		last := end == len(rest) || rest[end] == s.lineEnd
		switch {
		case end == len(rest) && !s.drained:
			return errNeedMore
		case quoted && end > 0 && strings.TrimSpace(rest[:end]) != "":
			return errBadQuote
		case !quoted && last:
			cell = strings.TrimSuffix(rest[:end], "\r")
		case !quoted:
			cell = rest[:end]
		}
		s.cells = append(s.cells, cell)
		rest = rest[end:]
		if last {
			// A closing quote shows that the last cell is whole.
			s.unread = rest[min(1, len(rest)):]
			s.unended = rest == "" && !quoted
			return nil
		}
	}
	return errManyCells
}

// unquote reads on from an opening quote.
func (s *splitter) unquote(text string) (cell, rest string, closed bool) {
	start := len(s.scratch)
	for {
		cell, rest, closed = strings.Cut(text, `"`)
		doubled := strings.HasPrefix(rest, `"`)
		if !doubled && len(s.scratch) == start {
			return cell, rest, closed
		}
		s.scratch = append(s.scratch, cell...)
		if !doubled {
			return view(s.scratch[start:]), rest, closed
		}
		s.scratch = append(s.scratch, '"')
		text = rest[1:]
	}
}

// lineEndOf allows for the bare carriage returns that Excel for Mac writes.
func lineEndOf(head []byte) byte {
	if bytes.Count(head, []byte{'\r'}) > 2*bytes.Count(head, []byte{'\n'}) {
		return '\r'
	}
	return '\n'
}

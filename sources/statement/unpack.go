package statement

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"payrecon/internal/xlsx"
)

const (
	maxUnpacked     = 16 << 30
	maxWorkbook     = 2 << 30 // unpacked
	maxInMemory     = 512 << 20
	maxPackingRatio = 200 // statements shrink about tenfold
	anyRatioUpTo    = 64 << 20
	maxNesting      = 3
	headBytes       = 256 << 10 // where the header must be
)

var errTooLarge = fmt.Errorf("unpacks to more than the limit of %d GiB (a workbook: %d GiB) or %d times its size; split it or unpack it first",
	maxUnpacked>>30, maxWorkbook>>30, maxPackingRatio)

// table is the rows of a text file or a sheet.
type table interface {
	// next returns io.EOF after the last row. The cells are valid until it is called again.
	next() ([]string, error)
	// rowNumber counts from 1, as a spreadsheet does.
	rowNumber() int
	// endsMidRow reports whether nothing marks the end of the current row.
	endsMidRow() bool
}

// part is one table of a file, which can be read more than once.
type part struct {
	name string
	scan func(visit func(table) error) error
	open opener // nil for a sheet
}

type opener func() (io.ReadCloser, error)

// unpacker finds the parts of one file.
type unpacker struct {
	plans []*plan
	limit int64 // of unpacked bytes
	visit func(part) error
	// takes, if set, chooses an archive's members by their extension, in place of isTable.
	takes func(extension string) bool
	// unreadSheets are the names of the sheets that were left out.
	unreadSheets []string
}

func isTable(extension string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xls", ".gz", ".zip"}, extension)
}

func unpackedLimit(size int64) int64 {
	return min(max(size*maxPackingRatio, anyRatioUpTo), maxUnpacked)
}

// unpack goes by a file's first bytes, since downloads are often misnamed.
func (u *unpacker) unpack(name string, size int64, open opener, depth int) error {
	if depth > maxNesting {
		return fmt.Errorf("%s: packed more than %d times over; unpack it first", name, maxNesting)
	}
	source, err := open()
	if err != nil {
		return fileError(name, err)
	}
	defer source.Close()
	buffered := bufio.NewReader(source)
	magic, err := buffered.Peek(4)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return fileError(name, err)
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return u.unpack(name, 0, func() (io.ReadCloser, error) { return u.gunzip(open) }, depth+1)
	case string(magic) == "\xd0\xcf\x11\xe0" || string(magic) == "%PDF":
		return fmt.Errorf("%s: PDF, XLS and workbooks with a password cannot be read; save it as CSV or XLSX", name)
	case string(magic) != "PK\x03\x04":
		return u.visit(part{name, func(visit func(table) error) error { return u.scanText(name, open, visit) }, open})
	}
	archive, ok := source.(io.ReaderAt)
	if !ok || size == 0 {
		content, err := io.ReadAll(&limited{buffered, maxInMemory})
		if err != nil {
			return fileError(name, err)
		}
		archive = bytes.NewReader(content)
		size = int64(len(content))
	}
	return u.unzip(name, io.NewSectionReader(archive, 0, size), depth)
}

func (u *unpacker) gunzip(open opener) (io.ReadCloser, error) {
	source, err := open()
	if err != nil {
		return nil, err
	}
	unpacked, err := gzip.NewReader(source)
	if err != nil {
		return nil, errors.Join(err, source.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{&limited{unpacked, u.limit}, source}, nil
}

func (u *unpacker) unzip(name string, content *io.SectionReader, depth int) error {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return fileError(name, err)
	}
	var members []*zip.File
	var size int64
	workbook := false
	takes := u.takes
	if takes == nil {
		takes = isTable
	}
	for _, member := range archive.File {
		// archive/zip holds a member to the size that it declares.
		size += int64(min(member.UncompressedSize64, maxUnpacked+1)) //nolint:gosec // bounded
		workbook = workbook || member.Name == "[Content_Types].xml"
		extension := strings.ToLower(path.Ext(member.Name))
		if !isLitter(member.Name) && !member.FileInfo().IsDir() && takes(extension) {
			members = append(members, member)
		}
	}
	u.limit -= size
	switch {
	case u.limit < 0 || workbook && size > maxWorkbook:
		return fileError(name, errTooLarge)
	case workbook:
		return u.readWorkbook(name, archive)
	case len(members) == 0:
		return fmt.Errorf("%s: the archive holds no CSV, TSV or XLSX file", name)
	}
	for _, member := range members {
		if err := u.unpack(name+"/"+member.Name, 0, member.Open, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) scanText(name string, open opener, visit func(table) error) error {
	source, err := open()
	if err != nil {
		return fileError(name, err)
	}
	defer source.Close()
	text := u.plans[0].decode(source)
	head, err := io.ReadAll(io.LimitReader(text, headBytes))
	if err != nil {
		return fileError(name, err)
	}
	// The delimiter is the one that gives the best header.
	rows, best := &splitter{source: io.MultiReader(bytes.NewReader(head), text), lineEnd: lineEndOf(head)}, -1
	for _, delimiter := range []byte(",;\t|") {
		h, err := findHeader(&splitter{unread: view(head), drained: true, delimiter: delimiter, lineEnd: rows.lineEnd}, u.plans)
		// Among headers that no layout knows, the widest is the likeliest.
		if fit := h.score*(maxCells+1) + h.widest(); fit > best || err == nil {
			rows.delimiter, best = delimiter, fit
		}
		if err == nil {
			break
		}
	}
	return visit(rows)
}

type limited struct {
	source io.Reader
	left   int64
}

func (l *limited) Read(b []byte) (int, error) {
	n, err := l.source.Read(b)
	l.left -= int64(n)
	if l.left < 0 {
		return 0, errTooLarge
	}
	return n, err
}

func fileError(place string, err error) error {
	for _, damage := range []error{io.ErrUnexpectedEOF, gzip.ErrChecksum, gzip.ErrHeader, zip.ErrFormat, zip.ErrChecksum, xlsx.ErrDamaged} {
		if errors.Is(err, damage) {
			return fmt.Errorf("%s: the file is cut off or damaged (%w); export it again", place, err)
		}
	}
	return fmt.Errorf("%s: %w", place, err)
}

package bank

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"payrecon/reconcile"
	"payrecon/sources/statement"
)

// maxDocument bounds one unpacked file, which is read into memory.
const maxDocument = 256 << 20

// reader turns files into statements.
type reader struct {
	parts    *statement.Parts
	columns  map[field]string
	statuses map[string]status // by asciiKey
	currency reconcile.Currency
}

// fileContents are the statements of a file and, for inspect, how its first table was read.
type fileContents struct {
	statements []*accountStatement
	table      *tableReading
}

// read goes by what each part of a file holds, since banks use many extensions.
func (r *reader) read(ctx context.Context, file *statement.File) (fileContents, error) {
	var contents fileContents
	var noHeader error
	err := r.parts.Unpack(file, mayBeStatement, func(part statement.Part) error {
		found, err := r.readPart(part)
		if missing, ok := errors.AsType[*headerError](err); ok && part.IsSheet() && !missing.near {
			noHeader = err // a workbook may have a cover sheet
			return nil
		} else if err != nil {
			return err
		}
		for i, s := range found.statements {
			s.Place = maskAccounts(part.Name())
			if len(found.statements) > 1 {
				s.Place += fmt.Sprintf(", statement %d", i+1)
			}
			if err := s.complete(file, r.parts.Location()); err != nil {
				return err
			}
			s.noteEncoding()
		}
		contents.statements = append(contents.statements, found.statements...)
		if contents.table == nil {
			contents.table = found.table
		}
		return ctx.Err()
	})
	switch {
	case ctx.Err() != nil:
		return fileContents{}, ctx.Err()
	case err != nil:
		return fileContents{}, masked{err}
	case len(contents.statements) == 0:
		return fileContents{}, masked{noHeader}
	}
	return contents, nil
}

// mayBeStatement leaves out what banks put beside the statements in an archive.
func mayBeStatement(extension string) bool {
	return !slices.Contains([]string{".pdf", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".htm", ".html", ".xsl", ".xslt", ".xsd", ".p7s", ".sig"}, extension)
}

func (r *reader) readPart(part statement.Part) (fileContents, error) {
	if part.IsSheet() {
		return r.readTable(part, "")
	}
	text, err := part.Text(maxDocument, declaredEncoding)
	if err != nil {
		return fileContents{}, err
	}
	parse := parserFor(text)
	if parse == nil {
		return r.readTable(part, text)
	}
	statements, err := parse(text, r.currency)
	if err != nil {
		return fileContents{}, fmt.Errorf("%s: %w", part.Name(), err)
	}
	return fileContents{statements: statements}, nil
}

// parser returns at least one statement, or an error. The currency is the user's, for a file that names none.
type parser func(text string, currency reconcile.Currency) ([]*accountStatement, error)

var mt940Start = regexp.MustCompile(`(?m)(^|[\r\x01]|\{4:):20:.*[\r\n]+(.*[\r\n]+){0,3}:25P?:`)

// parserFor returns nil for a text that can only be a table.
func parserFor(text string) parser {
	head := strings.TrimSpace(text[:min(len(text), 4096)])
	isMarkup := strings.HasPrefix(head, "<")
	switch {
	case strings.HasPrefix(head, "OFXHEADER"), isMarkup && strings.Contains(strings.ToUpper(head), "<OFX"):
		return parseOFX
	case isMarkup:
		return parseCamt
	case mt940Start.MatchString(head):
		return parseMT940
	}
	return nil
}

var encodingDeclaration = regexp.MustCompile(`^\s*<\?xml[^>]*encoding=["']((?i:iso|windows|cp)[\w-]+)|^\s*OFXHEADER[^<]*ENCODING:\s*USASCII\s+CHARSET:\s*(125\d)`)

// declaredEncoding is what the first lines of an XML or OFX file name, if that is not Unicode.
func declaredEncoding(head []byte) string {
	switch found := encodingDeclaration.FindSubmatch(head); {
	case found == nil:
		return ""
	case len(found[2]) > 0:
		return "windows-" + string(found[2])
	default:
		return string(found[1])
	}
}

// noteEncoding marks the letters that are not UTF-8. Amounts, dates and order numbers are ASCII, and are read all the same.
func (s *accountStatement) noteEncoding() {
	damaged := false
	for i := range s.entries {
		e := &s.entries[i]
		for _, text := range []*string{&e.title, &e.creditorRef, &e.endToEndID, &e.counterparty, &e.counterpartyAccount} {
			if !utf8.ValidString(*text) {
				*text = strings.ToValidUTF8(*text, string(utf8.RuneError))
				damaged = true
			}
		}
	}
	s.accountName = strings.ToValidUTF8(s.accountName, string(utf8.RuneError))
	if damaged {
		s.Notes = append(s.Notes, "some letters in the statements' names and titles are not UTF-8; set encoding, such as windows-1252, to read them")
	}
}

// Package xlsx reads the stored values of a workbook, row by row and without temporary files.
//
// excelize, which writes our reports, is several times slower at this. It also takes damaged XML for the end of a sheet,
// and loads a whole sheet to tell the type of one cell.
package xlsx

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// ErrDamaged is the cause of all errors about a workbook's contents. None of them quotes a cell.
var ErrDamaged = errors.New("not a sound workbook")

func damaged(why string) error { return fmt.Errorf("%w: %s", ErrDamaged, why) }

// Workbook is an archive that has been found to be one.
type Workbook struct {
	Sheets []Sheet
	// From1904 is set if dates count the days from 1904, and not from 1900.
	From1904 bool

	parts    map[string]*zip.File // by partKey
	shared   sharedTexts
	paddings paddings
}

// Sheet names one sheet of a workbook.
type Sheet struct {
	Name string
	part string
}

// Open reads the list of sheets, and the texts that their cells share. The caller limits the archive's unpacked size.
func Open(archive *zip.Reader) (*Workbook, error) {
	w := &Workbook{parts: map[string]*zip.File{}}
	for _, file := range archive.File {
		w.parts[partKey(file.Name)] = file
	}
	ofArchive, err := w.linksOf("")
	if err != nil {
		return nil, err
	}
	main := ofArchive.byType["officeDocument"]
	var contents struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name string `xml:"name,attr"`
			Link string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := w.decode(main, &contents); err != nil {
		return nil, err
	}
	ofWorkbook, err := w.linksOf(main)
	if err != nil {
		return nil, err
	}
	w.From1904 = contents.Properties.From1904
	for _, sheet := range contents.Sheets {
		// An old macro module is listed as a sheet without a link.
		if sheet.Link != "" {
			w.Sheets = append(w.Sheets, Sheet{sheet.Name, ofWorkbook.byID[sheet.Link]})
		}
	}
	w.paddings = w.readPaddings(ofWorkbook.byType["styles"])
	if shared := cmp.Or(ofWorkbook.byType["sharedStrings"], "xl/sharedStrings.xml"); w.parts[partKey(shared)] != nil {
		w.shared, err = w.readSharedTexts(shared)
	}
	return w, err
}

// partKey allows for the case and the slashes in which programs write the name of a part.
func partKey(name string) string {
	return strings.ToLower(path.Join("/", strings.ReplaceAll(name, `\`, "/")))
}

// links are the names of the parts that one part refers to.
type links struct{ byID, byType map[string]string }

// linksOf takes the empty name for the archive itself.
func (w *Workbook) linksOf(part string) (links, error) {
	folder, name := path.Split(part)
	var list struct {
		Links []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	err := w.decode(folder+"_rels/"+name+".rels", &list)
	found := links{map[string]string{}, map[string]string{}}
	for _, link := range list.Links {
		target := strings.ReplaceAll(link.Target, `\`, "/")
		if !path.IsAbs(target) {
			target = path.Join(folder, target)
		}
		found.byID[link.ID] = target
		// The strict and the usual form of the standard differ only before the last slash.
		found.byType[path.Base(link.Type)] = target
	}
	return found, err
}

// decode is for the small parts.
func (w *Workbook) decode(part string, into any) error {
	source, err := w.open(part)
	if err != nil {
		return err
	}
	defer source.Close()
	decoder := xml.NewDecoder(source)
	decoder.CharsetReader = func(_ string, inUTF8 io.Reader) (io.Reader, error) { return inUTF8, nil }
	if decoder.Decode(into) != nil {
		return damaged("its list of sheets cannot be read")
	}
	return nil
}

func (w *Workbook) open(part string) (io.ReadCloser, error) {
	file := w.parts[partKey(part)]
	if file == nil {
		return nil, damaged("a part is missing")
	}
	source, err := file.Open()
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{asUTF8(source), source}, nil
}

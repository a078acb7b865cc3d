package xlsx

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/orisano/gosax"
	"golang.org/x/text/encoding/htmlindex"
)

var errNotXML = damaged("its XML is not well formed")

// markup walks the elements of an XML document. After an error it finds no more of them.
type markup struct {
	events *gosax.Reader
	err    error
	// name, without a prefix, and attributes are those of the element that child found. They are valid until the next move.
	name, attributes []byte
	// open are the names of the elements that have not ended, one after another, and starts says where each begins.
	open   []byte
	starts []int
}

// newMarkup stands in the document's root element.
func newMarkup(source io.Reader) *markup {
	m := &markup{events: gosax.NewReaderSize(source, 64<<10)}
	m.events.EmitSelfClosingTag = true
	for m.err == nil && m.depth() == 0 {
		m.step()
	}
	return m
}

func (m *markup) depth() int { return len(m.starts) }

func (m *markup) fail(err error) { m.err = cmp.Or(m.err, err) }

// child moves to the next element directly within the open one at a depth. It returns false when that one ends.
func (m *markup) child(depth int) bool {
	for m.err == nil && m.depth() >= depth {
		if m.step().Type() == gosax.EventStart && m.depth() == depth+1 {
			return true
		}
	}
	return false
}

// step reads one event, and sees to it that elements end in the order in which they began.
func (m *markup) step() gosax.Event {
	event, err := m.events.Event()
	switch {
	case errors.Is(err, io.EOF) || event.Type() == gosax.EventEOF: // within a tag, or between two
		m.fail(io.ErrUnexpectedEOF)
	case err != nil:
		m.fail(err)
	case event.Type() == gosax.EventStart:
		m.name, m.attributes = gosax.Name(event.Bytes)
		m.starts = append(m.starts, len(m.open))
		m.open = append(m.open, m.name...)
		m.name = m.name[bytes.IndexByte(m.name, ':')+1:]
	case event.Type() == gosax.EventEnd:
		last := m.depth() - 1
		if name, _ := gosax.Name(event.Bytes); last < 0 || !bytes.Equal(name, m.open[m.starts[last]:]) {
			m.fail(errNotXML)
			break
		}
		m.open = m.open[:m.starts[last]]
		m.starts = m.starts[:last]
	}
	return event
}

// finish reads on to the end of the part, where the archive compares its checksum.
func (m *markup) finish() error {
	for m.err == nil && m.depth() > 0 {
		m.step()
	}
	for m.err == nil {
		event, err := m.events.Event()
		switch {
		case errors.Is(err, io.EOF) || event.Type() == gosax.EventStart:
			m.fail(errNotXML)
		case err != nil:
			m.fail(err)
		case event.Type() == gosax.EventEOF:
			return nil
		}
	}
	return m.err
}

// eachAttribute yields the names and values of the current element's attributes.
func (m *markup) eachAttribute(yield func(name, value []byte) bool) {
	for rest := m.attributes; len(rest) > 0; {
		attribute, after, err := gosax.NextAttribute(rest)
		if err == nil && len(attribute.Key) == 0 && len(after) == 0 {
			return
		}
		if err != nil || len(attribute.Value) < len(`""`) {
			m.fail(errNotXML)
			return
		}
		if !yield(attribute.Key, attribute.Value[1:len(attribute.Value)-1]) {
			return
		}
		rest = after
	}
}

// appendText adds the text of the current element, and moves to its end.
func (m *markup) appendText(text []byte) []byte {
	start := len(text)
	for depth := m.depth(); m.err == nil && m.depth() >= depth; {
		switch event := m.step(); event.Type() {
		case gosax.EventText:
			plain, err := gosax.Unescape(event.Bytes)
			if err != nil {
				m.fail(errNotXML)
			}
			text = append(text, plain...)
		case gosax.EventCData:
			text = append(text, bytes.TrimSuffix(bytes.TrimPrefix(event.Bytes, []byte("<![CDATA[")), []byte("]]>"))...)
		}
	}
	if !utf8.Valid(text[start:]) {
		m.fail(damaged("its text is not UTF-8"))
	}
	return text
}

var declaredEncoding = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([\w-]+)`)

// asUTF8 converts a document that declares another encoding.
func asUTF8(source io.Reader) io.Reader {
	buffered := bufio.NewReader(source)
	head, _ := buffered.Peek(100) // the archive's reader repeats its error
	if found := declaredEncoding.FindSubmatch(head); found != nil && !bytes.HasPrefix(bytes.ToLower(found[1]), []byte("utf")) {
		if encoding, err := htmlindex.Get(string(found[1])); err == nil {
			return encoding.NewDecoder().Reader(buffered)
		}
	}
	return buffered
}

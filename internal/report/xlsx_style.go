package report

import (
	"strings"

	"github.com/xuri/excelize/v2"
)

type role uint8

const (
	proseRole role = iota
	titleRole
	verdictRole
	headingRole
	noteRole
	headerRole
	cellRole
)

// cellStyle is all that decides a cell's style.
type cellStyle struct {
	role                  role
	kind                  valueKind
	right, italic, shrink bool
	decimals              int
	tone                  tone
}

const (
	bodySize = 10

	textColor, mutedTextColor, headerFill, ruleColor = "172033", "5D677A", "14203A", "E3E6EB"
)

var (
	toneTextColors = map[tone]string{good: "17693F", warn: "8A4D00", bad: "B3261E"}
	toneFills      = map[tone]string{good: "E5F5EC", warn: "FFF3DC", bad: "FDECEA"}
	fontSizes      = map[role]float64{titleRole: 18, verdictRole: 12, headingRole: 12}
)

func (style cellStyle) fontSize() float64 { return max(fontSizes[style.role], bodySize) }

func (x *workbook) style(style cellStyle) int {
	id, known := x.styles[style]
	if !known {
		var err error
		id, err = x.file.NewStyle(style.style())
		x.check(err)
		x.styles[style] = id
	}
	return id
}

func (style cellStyle) style() *excelize.Style {
	// Cells are formatted as text, so that editing one makes neither a number of an id nor a formula.
	const textFormat = 49
	s := &excelize.Style{
		NumFmt:    textFormat,
		Font:      &excelize.Font{Family: "Arial", Size: style.fontSize(), Color: textColor, Bold: style.tone == strong || style.tone == bad || style.fontSize() > bodySize, Italic: style.italic},
		Alignment: &excelize.Alignment{Horizontal: "left", Vertical: "center", WrapText: true},
	}
	fill := func(color string) { s.Fill = excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{color}} }
	if color, found := toneTextColors[style.tone]; found {
		s.Font.Color = color
	}
	if style.right {
		s.Alignment.Horizontal = "right"
	}
	switch style.role {
	case noteRole:
		s.Font.Color = mutedTextColor
	case verdictRole:
		fill(toneFills[style.tone])
		s.Alignment.Indent = 1
	case headerRole:
		fill(headerFill)
		s.Font.Color, s.Font.Bold, s.Alignment.Indent = "FFFFFF", true, 1
	case cellRole:
		s.Border = []excelize.Border{{Type: "bottom", Color: ruleColor, Style: 1}}
		s.Alignment.Indent = 1
	default:
	}
	switch style.kind {
	case codeValue:
		s.Font.Family = "Courier New"
	case timeValue:
		s.CustomNumFmt = new("yyyy-mm-dd hh:mm")
	case countValue, moneyValue:
		s.CustomNumFmt = new(strings.TrimSuffix("#,##0."+strings.Repeat("0", style.decimals), "."))
	default:
	}
	if style.shrink {
		// A number that is too wide would show as ###.
		s.Alignment.WrapText, s.Alignment.ShrinkToFit = false, true
	}
	return s
}

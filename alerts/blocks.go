package alerts

import (
	"strings"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"payrecon/internal/report"
)

// Sizes are in bytes after escaping, which is never less than Slack's count of characters.
const (
	maxBlockBytes = 2900 // Slack allows 3,000
	maxPostBlocks = 45   // Slack allows 50
	// Slack limits all blocks together without saying to what, so a post stays small.
	maxPostBytes = 8000
	maxIDBytes   = 80
	maxLinkBytes = 250
)

// block is a paragraph of escaped text.
type block struct {
	Style style  `json:"style"`
	Text  string `json:"text"`
}

type style string

const (
	// markup is text that payrecon wrote, which Slack formats. Users' text may enter it only through the functions code and link.
	markup style = "markup"
	// plain and small are for users' text: Slack formats nothing in them.
	plain style = "plain"
	small style = "small"
)

func slackBlocks(blocks []block) []slack.Block {
	converted := make([]slack.Block, len(blocks))
	for i, b := range blocks {
		text := slack.NewTextBlockObject(slack.PlainTextType, b.Text, false, false)
		switch b.Style {
		case small:
			converted[i] = slack.NewContextBlock("", text)
		case markup:
			// Without verbatim, Slack would make a mention of a bare @here.
			converted[i] = slack.NewSectionBlock(slack.NewTextBlockObject(slack.MarkdownType, b.Text, false, true), nil, nil)
		default:
			converted[i] = slack.NewSectionBlock(text, nil, nil)
		}
	}
	return converted
}

// escape keeps Slack from formatting the text, and cuts it to about limit bytes, never inside an HTML entity.
func escape(text string, limit int) string {
	escaped := slackutilsx.EscapeMessage(report.Clip(text, limit))
	if len(escaped) <= limit+len("…") {
		return escaped
	}
	escaped = strings.ToValidUTF8(escaped[:limit], "")
	if entity := strings.LastIndexByte(escaped, '&'); entity > strings.LastIndexByte(escaped, ';') {
		escaped = escaped[:entity]
	}
	return escaped + "…"
}

// code shows an id inside markup. Slack has no escape for a backtick, so a look-alike stands in.
func code(id string) string {
	return "`" + escape(strings.ReplaceAll(id, "`", "ˋ"), maxIDBytes) + "`"
}

// link is blank for an address that is no web page, or that could break out of the markup.
func link(address, label string) string {
	escaped := escape(address, maxLinkBytes)
	if !isHTTP(address) || strings.ContainsAny(address, "|<> `") || escaped != slackutilsx.EscapeMessage(address) {
		return ""
	}
	return "<" + escaped + "|" + label + ">"
}

// paragraphs packs escaped lines into as few blocks as Slack allows.
func paragraphs(s style, lines ...string) []block {
	var blocks []block
	for _, line := range lines {
		switch last := len(blocks) - 1; {
		case strings.TrimSpace(line) == "":
		case last >= 0 && len(blocks[last].Text)+len(line) < maxBlockBytes:
			blocks[last].Text += "\n" + line
		default:
			blocks = append(blocks, block{s, line})
		}
	}
	return blocks
}

// paginate packs blocks into posts. A block in the small style stays in the same post as the block that it explains.
func paginate(blocks []block) [][]block {
	var posts [][]block
	size := 0
	for _, b := range blocks {
		last := len(posts) - 1
		if last < 0 || b.Style != small && (len(posts[last]) >= maxPostBlocks || size+len(b.Text) > maxPostBytes) {
			posts = append(posts, nil)
			size = 0
			last++
		}
		posts[last] = append(posts[last], b)
		size += len(b.Text)
	}
	return posts
}

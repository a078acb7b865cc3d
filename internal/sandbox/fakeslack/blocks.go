package fakeslack

import (
	"encoding/json"
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxBlocks = 50
	// Slack cuts longer text off. The fake refuses it, so that a test notices.
	maxText = 40000
	// Slack does not publish its limit on all blocks together. This one is a cautious guess.
	maxBlockText = 12000
)

// Block is a header, section, context or divider. The fake refuses other types.
type Block struct {
	Type     string `json:"type"`
	Text     *Text  `json:"text"`
	Fields   []Text `json:"fields"`
	Elements []Text `json:"elements"`
}

type Text struct {
	Type     string `json:"type"` // mrkdwn or plain_text
	Text     string `json:"text"`
	Verbatim bool   `json:"verbatim"`
}

func (b Block) texts() []Text {
	texts := slices.Concat(b.Fields, b.Elements)
	if b.Text != nil {
		return append([]Text{*b.Text}, texts...)
	}
	return texts
}

// checkMessage returns the blocks, or the code with which Slack refuses the message.
func checkMessage(text string, blocksJSON []byte) (blocks []Block, refusal string) {
	if len(blocksJSON) > 0 && json.Unmarshal(blocksJSON, &blocks) != nil {
		return nil, "invalid_blocks_format"
	}
	total := 0
	for _, b := range blocks {
		for _, t := range b.texts() {
			total += utf8.RuneCountInString(t.Text)
		}
	}
	switch {
	case text == "" && len(blocks) == 0:
		return nil, "no_text"
	case utf8.RuneCountInString(text) > maxText:
		return nil, "msg_too_long"
	case len(blocks) > maxBlocks || slices.ContainsFunc(blocks, func(b Block) bool { return !b.valid() }):
		return nil, "invalid_blocks"
	case total > maxBlockText:
		return nil, "msg_blocks_too_long"
	}
	return blocks, ""
}

func (b Block) valid() bool {
	switch texts := b.texts(); b.Type {
	case "header":
		return b.Text != nil && b.Text.Type == "plain_text" && fit(texts, 1, 150)
	case "section":
		return len(texts) > 0 && fit(texts, 11, 3000) && fit(b.Fields, 10, 2000)
	case "context":
		return len(b.Elements) > 0 && fit(texts, 10, 3000)
	}
	return b.Type == "divider"
}

func fit(texts []Text, count, characters int) bool {
	return len(texts) <= count && !slices.ContainsFunc(texts, func(t Text) bool {
		known := t.Type == "mrkdwn" || t.Type == "plain_text" && !t.Verbatim
		return !known || t.Text == "" || utf8.RuneCountInString(t.Text) > characters
	})
}

var (
	mentionForm     = regexp.MustCompile(`<[!@](?:subteam\^)?([^>|]+)[^>]*>`)
	bareMentionForm = regexp.MustCompile(`\B@(here|channel|everyone)\b`)
	// markupForm matches code, bold text and links. What is inside code is left as it is.
	markupForm = regexp.MustCompile("`([^`\n]*)`" + `|\*([^*\n]+)\*|<(http[^>|]*)\|?([^>]*)>`)
)

// Mentions lists whom Slack would notify: here, channel, everyone, or a group's or member's id.
func (p Post) Mentions() []string {
	texts := []Text{{Type: "mrkdwn", Text: p.Text, Verbatim: true}}
	for _, b := range p.Blocks {
		texts = append(texts, b.texts()...)
	}
	var mentions []string
	for _, t := range texts {
		if t.Type != "mrkdwn" {
			continue
		}
		matches := mentionForm.FindAllStringSubmatch(t.Text, -1)
		if !t.Verbatim {
			matches = append(matches, bareMentionForm.FindAllStringSubmatch(t.Text, -1)...)
		}
		for _, match := range matches {
			mentions = append(mentions, match[1])
		}
	}
	slices.Sort(mentions)
	return slices.Compact(mentions)
}

// Render is the message as a reader sees it, in plain text for a terminal. Small print is indented.
func (p Post) Render() string {
	if len(p.Blocks) == 0 {
		return Text{Type: "mrkdwn", Text: p.Text}.render() + "\n"
	}
	var page strings.Builder
	for _, b := range p.Blocks {
		for _, t := range b.texts() {
			for line := range strings.SplitSeq(t.render(), "\n") {
				if b.Type == "context" {
					page.WriteString("    ")
				}
				page.WriteString(line + "\n")
			}
		}
	}
	return page.String()
}

func (t Text) render() string {
	text := t.Text
	if t.Type == "mrkdwn" {
		text = markupForm.ReplaceAllString(mentionForm.ReplaceAllString(text, "@$1"), "$1$2$3")
	}
	return html.UnescapeString(text)
}

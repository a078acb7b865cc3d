package fakeslack_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/slack-go/slack"

	"payrecon/internal/sandbox/fakeslack"
)

// mounted serves the handler under a prefix, as a server with other fakes would.
func mounted(t *testing.T) (*fakeslack.Slack, *slack.Client) {
	t.Helper()
	fake := fakeslack.New()
	server := httptest.NewServer(http.StripPrefix("/slack", fake))
	t.Cleanup(server.Close)
	return fake, slack.New(fakeslack.Token, slack.OptionAPIURL(server.URL+"/slack"+fakeslack.APIPath))
}

func section(text string) slack.Block {
	return slack.NewSectionBlock(slack.NewTextBlockObject(slack.MarkdownType, text, false, false), nil, nil)
}

func TestLimits(t *testing.T) {
	_, api := mounted(t)
	sections := func(count, characters int) slack.MsgOption {
		return slack.MsgOptionBlocks(slices.Repeat([]slack.Block{section(strings.Repeat("ż", characters))}, count)...)
	}
	header := slack.NewHeaderBlock(slack.NewTextBlockObject(slack.PlainTextType, strings.Repeat("x", 151), false, false))
	for i, c := range []struct {
		message slack.MsgOption
		refusal string
	}{
		{sections(50, 1), ""},
		{sections(51, 1), "invalid_blocks"},
		{sections(1, 3000), ""},
		{sections(1, 3001), "invalid_blocks"},
		{sections(1, 0), "invalid_blocks"},
		{sections(5, 3000), "msg_blocks_too_long"},
		{slack.MsgOptionBlocks(header), "invalid_blocks"},
		{slack.MsgOptionText("", false), "no_text"},
		{slack.MsgOptionText(strings.Repeat("x", 40001), false), "msg_too_long"},
	} {
		got := ""
		if _, _, err := api.PostMessage("#a", c.message); err != nil {
			got = err.Error()
		}
		if got != c.refusal {
			t.Errorf("message %d: got %q, want %q", i, got, c.refusal)
		}
	}
}

func TestUploadNeedsAChannelIDAndTheStatedLength(t *testing.T) {
	fake, api := mounted(t)
	id, ts, err := api.PostMessage("#a", slack.MsgOptionText("hello", false))
	if err != nil {
		t.Fatal(err)
	}
	upload := func(channel string, size int) error {
		_, err := api.UploadFile(slack.UploadFileParameters{Filename: "a.csv", Content: "a,b", FileSize: size, Channel: channel, ThreadTimestamp: ts})
		return err
	}
	if upload("#a", 3) == nil || upload(id, 4) == nil {
		t.Error("a bad upload was accepted")
	}
	if err := upload(id, 3); err != nil {
		t.Fatal(err)
	}
	if files := fake.Files(); len(files) != 1 || string(files[0].Content) != "a,b" || files[0].Channel != "#a" || files[0].ThreadTS != ts {
		t.Errorf("%+v", files)
	}
}

func TestRenderAndMentions(t *testing.T) {
	fake, api := mounted(t)
	message := section("*Look* <!subteam^S1> @here `*a*` &lt;!channel&gt; <https://example.com/?a&amp;b|page>")
	if _, _, err := api.PostMessage("#a", slack.MsgOptionBlocks(message)); err != nil {
		t.Fatal(err)
	}
	post := fake.Posts()[0]
	if got, want := post.Render(), "Look @S1 @here *a* <!channel> https://example.com/?a&b\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := post.Mentions(); !slices.Equal(got, []string{"S1", "here"}) {
		t.Errorf("mentions %v", got)
	}
}

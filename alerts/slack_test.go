package alerts_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"payrecon/alerts"
	sample "payrecon/internal/report/reporttest"
	"payrecon/internal/sandbox/fakeslack"
	"payrecon/internal/secret"
	"payrecon/reconcile"
)

// world is a fake Slack, the settings that point at it, and an outbox.
type world struct {
	*fakeslack.Server
	t        *testing.T
	settings alerts.SlackSettings
	outbox   [][]byte
}

func newWorld(t *testing.T) *world {
	t.Helper()
	server, err := fakeslack.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	w := &world{Server: server, t: t}
	w.useToken()
	return w
}

func (w *world) useToken() {
	w.settings = alerts.SlackSettings{Token: fakeslack.Token, Channel: "#payments", APIURL: w.APIURL}
}

func (w *world) useWebhook() {
	w.settings = alerts.SlackSettings{WebhookURL: secret.Value(w.WebhookURL), APIURL: w.APIURL}
}

func (w *world) slack() *alerts.Slack {
	w.t.Helper()
	s, err := alerts.NewSlack(w.settings, sample.Zone)
	if err != nil {
		w.t.Fatal(err)
	}
	return s
}

func (w *world) compose(r *reconcile.Report) {
	w.t.Helper()
	messages, err := w.slack().Compose(r)
	if err != nil {
		w.t.Fatal(err)
	}
	w.outbox = append(w.outbox, messages...)
}

// flush sends as a run does: a message that fails stays as it was last saved.
func (w *world) flush() (errs error) {
	var left [][]byte
	for _, message := range w.outbox {
		if err := w.slack().Send(w.t.Context(), message, func(rest []byte) error { message = rest; return nil }); err != nil {
			left, errs = append(left, message), errors.Join(errs, err)
		}
	}
	w.outbox = left
	return errs
}

func (w *world) mustFlush() {
	w.t.Helper()
	if err := w.flush(); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) mustFail(says ...string) {
	w.t.Helper()
	err := w.flush()
	for _, text := range says {
		if err == nil || !strings.Contains(err.Error(), text) {
			w.t.Fatalf("got %v, want an error with %q", err, text)
		}
	}
}

func (w *world) post(r *reconcile.Report) {
	w.t.Helper()
	w.compose(r)
	w.mustFlush()
}

func (w *world) expect(files int, summariesIn ...string) {
	w.t.Helper()
	var channels []string
	for _, p := range w.Summaries() {
		channels = append(channels, p.Channel)
	}
	if !slices.Equal(channels, summariesIn) || len(w.Files()) != files {
		w.t.Fatalf("got %d files and summaries in %v, want %d and %v", len(w.Files()), channels, files, summariesIn)
	}
}

// transcript is everything that reached Slack, as a reader sees it.
func (w *world) transcript() string {
	var text strings.Builder
	for _, p := range w.Posts() {
		fmt.Fprintf(&text, "--- %s thread=%s: %s\n%s", p.Channel, p.ThreadTS, p.Text, p.Render())
	}
	for _, f := range w.Files() {
		fmt.Fprintf(&text, "--- %s thread=%s: %s\n%s", f.Channel, f.ThreadTS, f.Name, f.Content)
	}
	return text.String()
}

func TestAnOutageLosesAndRepeatsNothing(t *testing.T) {
	want := newWorld(t)
	want.post(sample.Busy())

	// Slack goes down after every step.
	w := newWorld(t)
	w.compose(sample.Busy())
	message := w.outbox[0]
	for tries := 1; ; tries++ {
		w.SetDown(false)
		err := w.slack().Send(t.Context(), message, func(rest []byte) error { message = rest; w.SetDown(true); return nil })
		if err == nil && tries == 3 {
			break
		}
		if err == nil || tries > 3 {
			t.Fatalf("try %d: %v", tries, err)
		}
	}
	if w.transcript() != want.transcript() {
		t.Error(w.transcript())
	}
}

func TestAFailedSaveStopsTheMessage(t *testing.T) {
	w := newWorld(t)
	w.compose(sample.Busy())
	err := w.slack().Send(t.Context(), w.outbox[0], func([]byte) error { return os.ErrClosed })
	if !errors.Is(err, os.ErrClosed) || len(w.Posts()) != 1 {
		t.Errorf("%v after %d posts", err, len(w.Posts()))
	}
}

func TestThrottlingIsRetriedWithinBounds(t *testing.T) {
	for _, use := range []func(*world){(*world).useToken, (*world).useWebhook} {
		w := newWorld(t)
		use(w)
		w.Throttle(4, 0)
		w.post(sample.Clean())

		w.compose(sample.Clean())
		for retryAfter, tries := range map[time.Duration]int{0: 5, time.Hour: 1} {
			w.Throttle(100, retryAfter)
			before := w.Requests()
			w.mustFail("rate limit")
			if got := w.Requests() - before; got != tries || len(w.Summaries()) != 1 {
				t.Errorf("Retry-After %s: %d tries, %d summaries", retryAfter, got, len(w.Summaries()))
			}
		}
	}
}

func TestAThrottledUploadIsRetried(t *testing.T) {
	w := newWorld(t)
	w.compose(sample.Busy())
	if err := w.slack().Send(t.Context(), w.outbox[0], func([]byte) error { w.Throttle(2, 0); return nil }); err != nil {
		t.Fatal(err)
	}
	w.expect(1, "#payments")
}

func TestCancellingEndsTheWait(t *testing.T) {
	w := newWorld(t)
	w.compose(sample.Busy())
	ctx, cancel := context.WithCancel(t.Context())
	err := w.slack().Send(ctx, w.outbox[0], func([]byte) error {
		w.Throttle(1, 50*time.Second)
		time.AfterFunc(20*time.Millisecond, cancel)
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

// stuckAtUpload has posted a summary, and has been refused its upload.
func stuckAtUpload(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.Refuse("files.getUploadURLExternal", "missing_scope")
	w.compose(sample.Busy())
	for range 2 {
		w.mustFail("the summary is posted", "missing_scope", "add files:write")
	}
	w.expect(0, "#payments")
	w.Refuse("files.getUploadURLExternal", "")
	return w
}

func TestARefusedUploadDoesNotRepeatTheSummary(t *testing.T) {
	t.Run("scope granted", func(t *testing.T) {
		w := stuckAtUpload(t)
		w.mustFlush()
		w.expect(1, "#payments")
	})
	t.Run("switched to a webhook", func(t *testing.T) {
		w := stuckAtUpload(t)
		w.useWebhook()
		w.mustFlush()
		w.expect(0, "#payments")
	})
	t.Run("channel changed", func(t *testing.T) {
		w := stuckAtUpload(t)
		w.settings.Channel = "#money"
		w.mustFlush()
		w.expect(1, "#payments", "#money")
		if lead := w.Summaries()[1]; !strings.HasPrefix(lead.Text, "The rest of") || w.Files()[0].ThreadTS != lead.TS {
			t.Error(w.transcript())
		}
	})
	t.Run("another workspace", func(t *testing.T) {
		w := newWorld(t)
		w.outbox = stuckAtUpload(t).outbox
		w.mustFlush()
		w.expect(1, "#payments")
	})
}

func TestARefusedTeamChannelDoesNotRepeatTheSummary(t *testing.T) {
	w := newWorld(t)
	w.settings.Teams = map[string]string{"support": "#helpdesk", "finance": "#finance"}
	w.Refuse("#helpdesk", "not_in_channel")
	w.Refuse("#finance", "is_archived")
	w.compose(sample.Busy())
	w.mustFail("not_in_channel", "/invite", "slack.teams.support", "unarchive", "slack.teams.finance")
	w.settings.Teams = map[string]string{"support": "#support"}
	w.mustFlush()
	w.expect(2, "#payments", "#support")
}

func TestAStoredMessageFollowsTheSettings(t *testing.T) {
	w := newWorld(t)
	w.settings.Token, w.settings.Channel = "xoxb-wrong", "#paymnets"
	w.Refuse("#paymnets", "channel_not_found")
	w.compose(sample.Busy())
	w.mustFail("invalid_auth", "slack.token")
	w.settings.Token = fakeslack.Token
	w.mustFail("channel_not_found", "slack.channel")
	w.useWebhook()
	w.mustFlush()
	w.expect(0, fakeslack.WebhookChannel)

	w.compose(sample.Busy())
	w.useToken()
	w.mustFlush()
	w.expect(1, fakeslack.WebhookChannel, "#payments")
}

// The fixture is never rewritten: it stands for what is waiting in users' stores.
func TestAMessageOfFormat1CanBeSent(t *testing.T) {
	stored, err := os.ReadFile("testdata/message-v1.bin")
	if err != nil {
		t.Fatal(err)
	}
	w := newWorld(t)
	w.settings.Mention, w.outbox = "here", [][]byte{stored}
	w.mustFlush()
	sample.Golden(t, "message-v1.txt", w.transcript())

	w.outbox = [][]byte{stored[:len(stored)/2], []byte("payrecon-slack/2\n")}
	w.mustFail("damaged", "does not know")
}

func TestErrorsKeepTheSecrets(t *testing.T) {
	const hookSecret = "/services/T1/B1/hunter2hunter2"
	closed := httptest.NewServer(nil)
	closed.Close()
	urls := []string{closed.URL}
	for _, status := range []int{http.StatusOK, http.StatusFound, http.StatusForbidden, http.StatusBadGateway} {
		echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", r.URL.Path)
			w.WriteHeader(status)
			if token := r.FormValue("token"); token != "" {
				_, _ = fmt.Fprintf(w, `{"ok":false,"error":%q}`, token)
			} else {
				_, _ = fmt.Fprint(w, "<html>", r.URL.Path)
			}
		}))
		t.Cleanup(echo.Close)
		urls = append(urls, echo.URL)
	}
	for _, url := range urls {
		for _, settings := range []alerts.SlackSettings{
			{WebhookURL: secret.Value(url + hookSecret), APIURL: url},
			{Token: "xoxb-hunter2", Channel: "#payments", APIURL: url},
		} {
			w := &world{t: t, settings: settings}
			w.compose(sample.Clean())
			if err := w.flush(); err == nil || strings.Contains(fmt.Sprintf("%+v", err), "hunter2") {
				t.Errorf("%s: %v", url, err)
			}
		}
	}
}

func TestARevokedWebhookGetsARemedy(t *testing.T) {
	w := newWorld(t)
	w.useWebhook()
	w.settings.WebhookURL += "x"
	w.compose(sample.Clean())
	w.mustFail("no_service", "slack.webhook_url")
}

func TestCheckFailsOnlyForAWrongToken(t *testing.T) {
	w := newWorld(t)
	check := func(wantSetupError bool) {
		t.Helper()
		err := w.slack().Check(t.Context())
		if _, is := errors.AsType[*reconcile.SetupError](err); is != wantSetupError || !is && err != nil {
			t.Errorf("got %v", err)
		}
	}
	check(false)
	w.settings.Token, w.settings.APIURL = "xoxb-wrong", strings.TrimSuffix(w.APIURL, "/")
	check(true)
	w.SetDown(true)
	check(false)
	w.SetDown(false)
	w.useWebhook()
	check(false)
	w.expect(0)
}

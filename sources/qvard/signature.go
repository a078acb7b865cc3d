package qvard

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"payrecon/internal/secret"
	"payrecon/sources"
)

const signatureHeader = "X-Qvard-Signature"

// Layout is how the signature header is made. Qvard says only that it is an HMAC-SHA256 of a timestamp and the body.
type Layout struct {
	Header    string   `yaml:"header"` // with {timestamp} and {signature}
	Signed    string   `yaml:"signed"` // with {timestamp} and {body}
	Timestamp Clock    `yaml:"timestamp"`
	Encoding  Encoding `yaml:"encoding"`
}

type (
	Clock    string
	Encoding string
)

const (
	Seconds      Clock = "seconds"
	Milliseconds Clock = "milliseconds"

	Hex       Encoding = "hex"
	Base64    Encoding = "base64"
	Base64URL Encoding = "base64url" // without padding
)

const timestampMark, signatureMark, bodyMark = "{timestamp}", "{signature}", "{body}"

var (
	tick     = map[Clock]time.Duration{Seconds: time.Second, Milliseconds: time.Millisecond}
	encoders = map[Encoding]func([]byte) string{
		Hex: hex.EncodeToString, Base64: base64.StdEncoding.EncodeToString, Base64URL: base64.RawURLEncoding.EncodeToString,
	}
	errNoLayout = errors.New("the layout of Qvard's signature is not published, so it must be set; `payrecon doctor --captured FILE` finds it from one captured webhook")
)

// String is the layout as the value of the setting `signature`.
func (l Layout) String() string {
	return fmt.Sprintf("{header: %q, signed: %q, timestamp: %s, encoding: %s}", l.Header, l.Signed, l.Timestamp, l.Encoding)
}

func (l Layout) check() error {
	hasBoth := func(text, mark string) bool {
		return strings.Count(text, timestampMark) == 1 && strings.Count(text, mark) == 1
	}
	switch {
	case !hasBoth(l.Header, signatureMark) || strings.ContainsFunc(l.Header, unicode.IsControl):
		return sources.BadSetting("signature.header", `write one line with {timestamp} and {signature}, such as "t={timestamp},v1={signature}"`)
	case !hasBoth(l.Signed, bodyMark):
		return sources.BadSetting("signature.signed", `write it with {timestamp} and {body}, such as "{timestamp}.{body}"`)
	case tick[l.Timestamp] == 0:
		return sources.BadSetting("signature.timestamp", "write seconds or milliseconds")
	case encoders[l.Encoding] == nil:
		return sources.BadSetting("signature.encoding", "write hex, base64 or base64url")
	}
	return nil
}

func (l Layout) digest(key secret.Value, stamp string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(strings.TrimSpace(string(key))))
	mac.Write([]byte(strings.NewReplacer(timestampMark, stamp, bodyMark, string(body)).Replace(l.Signed)))
	return encoders[l.Encoding](mac.Sum(nil))
}

func (l Layout) header(key secret.Value, stamp string, body []byte) string {
	return strings.NewReplacer(timestampMark, stamp, signatureMark, l.digest(key, stamp, body)).Replace(l.Header)
}

func (l Layout) stamp(at time.Time) string {
	return strconv.FormatInt(at.UnixNano()/int64(tick[l.Timestamp]), 10)
}

var (
	stampShape = regexp.MustCompile(`\d{10,}`)
	clockOf    = map[int]Clock{10: Seconds, 13: Milliseconds} // by a timestamp's digits
)

// stampsIn returns what may be the timestamp. A digest can have a run of digits too.
func stampsIn(header string) (stamps []string) {
	const maxRuns = 8
	for _, digits := range stampShape.FindAllString(header, maxRuns) {
		if clockOf[len(digits)] != "" {
			stamps = append(stamps, digits)
		}
	}
	return stamps
}

// ConfirmSignature checks the setting `signature` against one captured webhook, of any age, whose body is the bytes
// as they arrived. If the setting is absent or wrong, the *sources.SettingError gives the value to write.
// It needs no Open, which refuses a replay without the setting.
func (s *Settings) ConfirmSignature(captured sources.Notification) error {
	key := cmp.Or(s.Webhook.Secret, s.APIKey)
	if _, ok := s.Signature.signedAt(captured, key); ok {
		return nil
	}
	layout, err := findLayout(captured, key)
	if err != nil {
		return err
	}
	return sources.BadSetting("signature", "the captured webhook verifies with: %s", layout.String())
}

// signedAt returns the time of a signature that is right.
func (l Layout) signedAt(n sources.Notification, key secret.Value) (time.Time, bool) {
	header := n.Header.Get(signatureHeader)
	for _, stamp := range stampsIn(header) {
		if l.check() == nil && hmac.Equal([]byte(header), []byte(l.header(key, stamp, n.Body))) {
			ticks, _ := strconv.ParseInt(stamp, 10, 64) // at most 13 digits
			return time.UnixMilli(ticks * tick[l.Timestamp].Milliseconds()), clockOf[len(stamp)] == l.Timestamp
		}
	}
	return time.Time{}, false
}

// findLayout does not run in constant time, so it is no check for incoming requests.
func findLayout(n sources.Notification, key secret.Value) (Layout, error) {
	header := n.Header.Get(signatureHeader)
	if header == "" {
		return Layout{}, errors.New("the webhook has no " + signatureHeader + " header")
	}
	for _, stamp := range stampsIn(header) {
		for _, separator := range []string{".", "", ":", ",", ";", "|", "-", "_", " ", "\n"} {
			for _, signed := range []string{timestampMark + separator + bodyMark, bodyMark + separator + timestampMark} {
				for _, encoding := range []Encoding{Hex, Base64, Base64URL} {
					l := Layout{Signed: signed, Timestamp: clockOf[len(stamp)], Encoding: encoding}
					l.Header = strings.Replace(strings.Replace(header, l.digest(key, stamp, n.Body), signatureMark, 1), stamp, timestampMark, 1)
					if l.check() == nil {
						return l, nil
					}
				}
			}
		}
	}
	return Layout{}, fmt.Errorf("%w under every layout tried; check webhook.secret, and that the body was saved byte for byte", sources.ErrBadSignature)
}

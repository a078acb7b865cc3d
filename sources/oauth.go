package sources

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"payrecon/internal/secret"
)

// OAuth gets a Bearer token by the client-credentials grant. It is renewed when it expires, and once on a 401.
type OAuth struct {
	Path         string // of the token endpoint, below the base URL
	ClientID     string
	ClientSecret secret.Value
	// InBody sends the id and secret as form fields instead of by Basic authentication.
	InBody bool
}

func (o *OAuth) basic() string {
	return base64.StdEncoding.EncodeToString([]byte(o.ClientID + ":" + string(o.ClientSecret)))
}

func (o *OAuth) request() Request {
	form := url.Values{"grant_type": {"client_credentials"}}
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	if o.InBody {
		form.Set("client_id", o.ClientID)
		form.Set("client_secret", string(o.ClientSecret))
	} else {
		header.Set("Authorization", "Basic "+o.basic())
	}
	return Request{Method: http.MethodPost, Path: o.Path, Header: header, Body: []byte(form.Encode())}
}

// token lets one request at a time fetch an access token, which the others then share.
type token struct {
	fetching          *semaphore.Weighted
	current, previous atomic.Pointer[grant]
}

type grant struct {
	value   secret.Value
	renewAt time.Time
	refused atomic.Bool
}

// attemptWithToken makes one try, with the access token if the API has one.
func (c *Client) attemptWithToken(ctx context.Context, transport http.RoundTripper, request Request) ([]byte, error) {
	if c.api.OAuth == nil {
		return c.attempt(ctx, transport, request)
	}
	granted, err := c.grant(ctx)
	if err != nil {
		return nil, err
	}
	header := http.Header{"Authorization": {"Bearer " + string(granted.value)}}
	maps.Copy(header, request.Header)
	request.Header = header
	body, err := c.attempt(ctx, transport, request)
	if c.tokenRefused(err) {
		granted.refused.Store(true)
	}
	return body, err
}

func (c *Client) tokenRefused(err error) bool {
	return c.api.OAuth != nil && hasStatus(err, http.StatusUnauthorized)
}

func (c *Client) grant(ctx context.Context) (*grant, error) {
	if err := c.token.fetching.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.token.fetching.Release(1)
	oauth, old := c.api.OAuth, c.token.current.Load()
	if old != nil && !old.refused.Load() && c.api.Now().Before(old.renewAt) {
		return old, nil
	}

	body, err := c.attempt(ctx, c.pooled, oauth.request())
	switch {
	case hasStatus(err, http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden):
		return nil, &classifiedError{err: c.credentialError("POST "+oauth.Path, err)}
	case hasStatus(err, http.StatusNotFound):
		// Not a StatusError, which a caller would take for a payment that does not exist.
		return nil, &classifiedError{err: fmt.Errorf("get a token: POST %s was not found; check base_url", oauth.Path)}
	case err != nil:
		return nil, fmt.Errorf("get a token: %w", err)
	}
	var reply struct {
		AccessToken string `json:"access_token"`
		ExpiresIn   int32  `json:"expires_in"`
	}
	if json.Unmarshal(body, &reply) != nil || reply.AccessToken == "" {
		return nil, errors.New("get a token: unreadable reply")
	}
	// The token is renewed a tenth early, so that it does not expire while a request waits for the rate limit.
	life := time.Duration(reply.ExpiresIn) * time.Second
	fresh := &grant{value: secret.Value(reply.AccessToken), renewAt: c.api.Now().Add(life - life/10)}
	c.token.previous.Store(old)
	c.token.current.Store(fresh)
	return fresh, nil
}

func (c *Client) oauthSecrets() []secret.Value {
	if c.api.OAuth == nil {
		return nil
	}
	secrets := []secret.Value{c.api.OAuth.ClientSecret, secret.Value(c.api.OAuth.basic())}
	for _, granted := range []*grant{c.token.current.Load(), c.token.previous.Load()} {
		if granted != nil {
			secrets = append(secrets, granted.value)
		}
	}
	return secrets
}

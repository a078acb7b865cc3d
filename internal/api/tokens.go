package api

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"payrecon/internal/config"
	"payrecon/internal/desk"
	"payrecon/reconcile"
	"payrecon/sources"
)

const minSecretLength = 16

var secretForm = regexp.MustCompile(`^[!-~]+$`)

// Tokens finds a caller by the hash of the secret, so that the look-up's timing reveals nothing about any secret.
type Tokens map[[sha256.Size]byte]desk.Person

// NewTokens reports a bad setting as a *sources.SettingError below `serve`. It quotes no value, since a secret may be in the wrong place.
func NewTokens(settings map[string]config.Token) (Tokens, error) {
	roles := map[string]desk.Role{}
	for _, role := range []desk.Role{desk.Viewer, desk.Reviewer, desk.Approver} {
		roles[role.String()] = role
	}
	tokens := Tokens{}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		setting := "tokens." + name
		secret := strings.TrimSpace(string(settings[name].Secret))
		role := roles[settings[name].Role]
		digest := sha256.Sum256([]byte(secret))
		other, shared := tokens[digest]
		switch {
		case strings.EqualFold(name, reconcile.SystemActor) || strings.EqualFold(name, desk.Nobody):
			return nil, sources.BadSetting(setting, "a case's history gives this name another meaning; choose one such as helpdesk")
		case len(secret) < minSecretLength || !secretForm.MatchString(secret):
			return nil, sources.BadSetting(setting+".secret", "give at least %d random characters without spaces; make some with: openssl rand -hex 32", minSecretLength)
		case shared:
			return nil, sources.BadSetting(setting+".secret", "the token %s has the same one; give each its own", other.Name)
		case role == 0:
			return nil, sources.BadSetting(setting+".role", "use viewer, reviewer or approver")
		}
		tokens[digest] = desk.Person{Name: name, Role: role}
	}
	return tokens, nil
}

type callerKey struct{}

// caller is whose token the request came with.
func caller(ctx context.Context) desk.Person {
	person, _ := ctx.Value(callerKey{}).(desk.Person)
	return person
}

// requireToken refuses a request without a valid token, even on loopback, where any local user or proxy could call. A session of the pages
// does not count.
func (t Tokens) requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		person, known := t[sha256.Sum256([]byte(strings.TrimSpace(secret)))]
		if known && strings.EqualFold(scheme, "Bearer") {
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, person)))
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer realm="payrecon"`)
		w.Header().Set("Content-Type", "application/problem+json")
		w.WriteHeader(http.StatusUnauthorized)
		// A caller who has gone cannot be told.
		_ = json.NewEncoder(w).Encode(huma.Error401Unauthorized("send a secret from serve.tokens in the header Authorization: Bearer SECRET"))
	})
}

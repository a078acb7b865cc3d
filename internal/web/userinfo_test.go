package web

import (
	"encoding/json"
	"errors"
	"testing"

	"payrecon/internal/config"
	"payrecon/internal/desk"
)

func TestUserInfoOnlyFillsWhatTheTokenLacks(t *testing.T) {
	t.Parallel()
	i := &issuer{OIDC: config.OIDC{NameClaim: "email", GroupsClaim: "groups", Viewers: []string{"a@shop.example"}, Approvers: []string{"group:finance"}}}
	const verified = `{"email": "a@shop.example", "email_verified": true}`
	for _, c := range []struct {
		token, info string
		want        desk.Role
	}{
		{`{}`, verified, desk.Viewer},
		{verified, `{"email": "b@shop.example", "groups": ["finance"]}`, desk.Approver},
		{`{"groups": []}`, `{"email": "a@shop.example", "email_verified": true, "groups": ["finance"]}`, desk.Viewer},
		{`{"email_verified": true}`, `{"email": "a@shop.example"}`, anyone},
		{`{"email": "a@shop.example"}`, `{"email": "b@shop.example", "email_verified": true}`, anyone},
	} {
		var token, info claimSet
		if err := errors.Join(json.Unmarshal([]byte(c.token), &token), json.Unmarshal([]byte(c.info), &info)); err != nil {
			t.Fatal(err)
		}
		if person, err := i.person(i.merged(token, info)); person.Role != c.want {
			t.Errorf("%s with %s gives %v (%v), want %v", c.token, c.info, person.Role, err, c.want)
		}
	}
}

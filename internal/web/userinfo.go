package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

type claimSet = map[string]json.RawMessage

// withUserInfo asks the issuer for the name and the groups where the ID token lacks them. The standard puts them
// at the UserInfo endpoint, and only some issuers repeat them in the token.
func (i *issuer) withUserInfo(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, subject string, claims claimSet) (claimSet, error) {
	usesGroups := slices.ContainsFunc(slices.Concat(i.Viewers, i.Reviewers, i.Approvers), func(member string) bool { return strings.HasPrefix(member, "group:") })
	lacking := claims[i.NameClaim] == nil || usesGroups && claims[i.GroupsClaim] == nil
	if !lacking || provider.UserInfoEndpoint() == "" {
		return claims, nil
	}
	info, err := provider.UserInfo(oidc.ClientContext(ctx, i.client), oauth2.StaticTokenSource(tokens))
	if err != nil && claims[i.NameClaim] != nil {
		// A person in no group has no such claim either, and keeps the role that their name gives.
		return claims, nil
	}
	if err != nil {
		return nil, fmt.Errorf("ask the identity provider who signed in: %w", err)
	}
	if info.Subject != subject {
		return nil, errors.New("the identity provider's UserInfo is about another person than its token")
	}
	var more claimSet
	if err := info.Claims(&more); err != nil {
		return nil, err
	}
	return i.merged(claims, more), nil
}

// merged takes the name and email_verified from the same source, so that one address's verification never counts for another.
func (i *issuer) merged(token, info claimSet) claimSet {
	claims := maps.Clone(token)
	if claims[i.NameClaim] == nil {
		claims[i.NameClaim] = info[i.NameClaim]
		claims["email_verified"] = info["email_verified"]
	}
	if claims[i.GroupsClaim] == nil {
		claims[i.GroupsClaim] = info[i.GroupsClaim]
	}
	return claims
}

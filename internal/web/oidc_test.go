package web

import (
	"strings"
	"testing"
)

func TestSignInReturnsOnlyToAQueryOfUpTo600Characters(t *testing.T) {
	longest := "/search?" + strings.Repeat("q", 600)
	for path, want := range map[string]string{longest: longest, longest + "q": "/"} {
		if got := safeReturnPath(path); got != want {
			t.Errorf("a path of %d characters leads to %.20q, want %.20q", len(path), got, want)
		}
	}
}

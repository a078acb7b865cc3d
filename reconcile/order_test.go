package reconcile

import "testing"

func TestNoPlaceholderIsAKey(t *testing.T) {
	for _, text := range placeholders {
		for _, spelling := range []string{text, "  " + text, text + "\u00a0\u00a0\u00a0\u00a0\u00a0", "          " + text + "\t"} {
			if IsKey(spelling) {
				t.Errorf("%q is a key", spelling)
			}
		}
	}
}

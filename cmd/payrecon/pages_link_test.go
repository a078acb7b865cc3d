package main

import (
	"net/http"
	"strings"
	"testing"
)

func TestThePagesAgeWhatIsOwedAndLinkATransfer(t *testing.T) {
	w := newBankWorld(t)
	w.transferOrder("ORD-5505", "shipped")
	w.transfer(4, 10000, buyersName, "ORD-5550")
	page := "/cases/" + w.nextRun(0).caseOf("missing_order")
	g := w.owner()
	_, owed, _ := strings.Cut(g.get(http.StatusOK, "/"), "<h2>Owed")
	inOrder(w, owed, "3 to 7 days", "100.00", "8 to 14 days")

	contains(w, g.get(http.StatusOK, page), `name="target" value="ORD-5505"`)
	contains(w, g.post(http.StatusNotFound, page, "verb=link&targets=<b>9&why=By+phone"), "no order", `value="&lt;b&gt;9"`, `value="By phone"`)
	contains(w, g.post(http.StatusOK, page, "verb=link&target=ORD-5505&why=By+phone"), "Linked.", "Undo the link", "By phone")
	w.nextRun(hour).finds()
	contains(w, g.post(http.StatusOK, page, "verb=unlink&why=Wrong"), "The link is undone.")
	equal(w, "findings", len(w.nextRun(hour).Findings), 2)
}

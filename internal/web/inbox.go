package web

import (
	"net/http"
	"net/url"
	"strconv"
	"time"

	"payrecon/internal/desk"
	"payrecon/internal/report"
	"payrecon/internal/store"
)

const eventsOnAPage = 50

type inboxView struct {
	store.InboxFilter
	Events    []*report.EventSheet
	Providers []string
	States    []link
	Older     string
	Done      string
	MayRetry  bool
	Zone      *time.Location
}

type eventView struct {
	*report.EventSheet
	Queued, MayRetry, MayForce, MaySeePayload bool
	Zone                                      *time.Location
}

func inboxFilter(form url.Values) store.InboxFilter {
	return store.InboxFilter{State: store.InboxState(form.Get("state")), Provider: form.Get("provider"), Key: form.Get("key")}
}

func inboxURL(f store.InboxFilter) string {
	return "/inbox?" + url.Values{"state": {string(f.State)}, "provider": {f.Provider}, "key": {f.Key}}.Encode()
}

func (p *Pages) inbox(req *request) error {
	if req.Form.Has("event") {
		return p.event(req)
	}
	f := inboxFilter(req.Form)
	events, more, err := p.Inbox.List(req.Context(), f, req.Form.Get("before"), eventsOnAPage)
	if err != nil {
		return err
	}
	view := inboxView{InboxFilter: f, Events: events, Providers: p.Inbox.Providers(), Zone: p.Desk.Zone}
	view.MayRetry = req.person.Role >= desk.Reviewer && len(events) > 0 && f.State.Retriable()
	if more {
		view.Older = inboxURL(f) + "&before=" + events[len(events)-1].Ref
	}
	if queued, err := strconv.Atoi(req.Form.Get("queued")); err == nil {
		view.Done = report.Count(queued, "event") + " queued. The list says what has become of each."
	}
	for _, state := range append([]store.InboxState{""}, store.InboxStates...) {
		tab, label := f, "All"
		tab.State = state
		if state != "" {
			label = capital(string(state))
		}
		view.States = append(view.States, link{label, inboxURL(tab), state == f.State})
	}
	return render(p, req, http.StatusOK, "inbox", "Inbox", view)
}

func (p *Pages) event(req *request) error {
	reviewer, withPayload := req.person.Role >= desk.Reviewer, req.Form.Has("payload")
	if withPayload && !reviewer {
		return &failure{http.StatusForbidden, "A payload may hold personal data, so it needs the role reviewer."}
	}
	e, err := p.Inbox.Show(req.Context(), req.Form.Get("event"), withPayload)
	if err != nil {
		return err
	}
	retriable := store.InboxState(e.State).Retriable()
	return render(p, req, http.StatusOK, "event", e.Ref, eventView{
		EventSheet: e, Queued: req.Form.Has("queued"), Zone: p.Desk.Zone, MaySeePayload: reviewer && !e.Erased,
		MayRetry: reviewer && retriable, MayForce: req.person.Role >= desk.Approver && !retriable && !e.Erased,
	})
}

func (p *Pages) retry(req *request) error {
	f, ref, force := inboxFilter(req.PostForm), req.PostForm.Get("event"), req.PostForm.Has("force")
	back, queued := inboxURL(f), 1
	switch {
	case force && req.person.Role < desk.Approver:
		return &failure{http.StatusForbidden, "Forcing an event needs the role approver."}
	case ref == "":
		done, err := p.Inbox.RetryAll(req.Context(), f)
		queued = done.Queued
		if err != nil {
			return err
		}
	default:
		if err := p.Inbox.Retry(req.Context(), ref, force); err != nil {
			return err
		}
		// A rejected request has become an event with a number of its own.
		if _, err := p.Inbox.Show(req.Context(), ref, false); err == nil {
			back = "/inbox?event=" + url.QueryEscape(ref)
		}
	}
	p.log.Info("notifications were queued again", "by", req.person.Name, "event", ref, "events", queued, "forced", force)
	http.Redirect(req.w, req.Request, back+"&queued="+strconv.Itoa(queued), http.StatusSeeOther)
	return nil
}

// Package web serves the review pages. They are rendered on the server, run no script and load nothing.
package web

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"payrecon/internal/desk"
	"payrecon/internal/inbox"
	"payrecon/reconcile"
	"payrecon/reconcile/engine"
)

// Route is a page or a form. Only those in routes exist, and each passes through the same checks.
type Route struct {
	Pattern string
	// Title, if set, gives the page a place in the navigation.
	Title string
	Role  desk.Role
	serve func(*Pages, *request) error
}

// Routes lists the pages in the order of the navigation. A new page is a line here and a file in templates/.
func Routes() []Route {
	return []Route{
		{"GET /{$}", "Overview", desk.Viewer, (*Pages).overview},
		{"GET /cases", "Cases", desk.Viewer, (*Pages).queue},
		{"GET /runs", "Runs", desk.Viewer, (*Pages).runs},
		{"GET /inbox", "Inbox", desk.Viewer, (*Pages).inbox},
		{"GET /closes", "Closes", desk.Viewer, (*Pages).closes},

		{"POST /cases", "", desk.Reviewer, (*Pages).changeQueue},
		{"GET /cases/{id}", "", desk.Viewer, (*Pages).showCase},
		{"POST /cases/{id}", "", desk.Reviewer, (*Pages).changeCase},
		{"POST /inbox", "", desk.Reviewer, (*Pages).retry},
		{"GET /closes/journal", "", desk.Viewer, (*Pages).journalNotes},
		{"GET /closes/journal/file", "", desk.Viewer, (*Pages).downloadJournal},
		{"GET /closes/movements/{format}", "", desk.Viewer, (*Pages).downloadMovements},
		{"POST /closes/sign", "", desk.Reviewer, signClose(desk.SignAsPreparer)},
		{"GET /closes/approve", "", desk.Approver, (*Pages).confirmApproval},
		{"POST /closes/approve", "", desk.Approver, signClose(desk.SignAsApprover)},
		{"GET /search", "", desk.Viewer, (*Pages).search},
		{"GET /report/{format}", "", desk.Viewer, (*Pages).download},
		{"POST /signout", "", desk.Viewer, (*Pages).signOut},
	}
}

// Pages is the site. Every field is required.
type Pages struct {
	Desk *desk.Desk
	// Ask is Engine.Ask for many requests at once. Of Engine itself the pages use only the shop and the log.
	Ask    func(ctx context.Context, typed string) (*reconcile.Inquiry, error)
	Engine *engine.Engine
	Inbox  *inbox.Inbox
	Gate   *Gate
	// Shop is the configuration's name.
	Shop string

	log         *slog.Logger
	downloading exclusive
}

// request is an HTTP request with its response writer and the person who is signed in.
type request struct {
	*http.Request
	w      http.ResponseWriter
	person desk.Person
}

const maxFormBytes = 1 << 20

func (p *Pages) Handler() http.Handler {
	p.log = p.Engine.Log
	p.downloading = make(exclusive, 1)
	mux := http.NewServeMux()
	for _, route := range Routes() {
		mux.Handle(route.Pattern, p.handle(route.Role, route.serve))
	}
	mux.Handle("/", p.handle(desk.Viewer, func(*Pages, *request) error { return &failure{http.StatusNotFound, "There is no such page."} }))
	mux.Handle("GET /signin", p.handle(anyone, (*Pages).signIn))
	mux.Handle("GET "+callbackPath, p.handle(anyone, (*Pages).finishSignIn))

	sameOrigin := http.NewCrossOriginProtection().Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if !p.Gate.allowsHost(r.Host) {
			http.Error(w, "These pages answer only to localhost. Any other address needs serve.oidc.", http.StatusMisdirectedRequest)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		sameOrigin.ServeHTTP(w, r)
	})
}

const anyone desk.Role = 0

func (p *Pages) handle(role desk.Role, serve func(*Pages, *request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		person, err := p.signedInPerson(r)
		req := &request{r, w, person}
		switch {
		case err != nil:
		case req.person.Role == anyone && role != anyone && r.Method == http.MethodPost:
			err = &failure{http.StatusUnauthorized, "Your session has ended, so nothing was changed. Sign in, and do it again."}
		case req.person.Role == anyone && role != anyone:
			err = &failure{http.StatusUnauthorized, ""}
		case req.person.Role < role:
			err = &failure{http.StatusForbidden, "This needs the role " + role.String() + ", and yours is " + req.person.Role.String() + "."}
		case r.ParseForm() != nil:
			err = &failure{http.StatusBadRequest, "The request is malformed, or larger than 1 MiB."}
		default:
			err = serve(p, req)
		}
		if err != nil {
			p.fail(req, err)
		}
	}
}

// failure is an error whose text is for the visitor.
type failure struct {
	Status  int
	Message string
}

func (f *failure) Error() string { return f.Message }

var statuses = map[desk.Cause]int{
	desk.Invalid: http.StatusBadRequest, desk.NotFound: http.StatusNotFound, desk.Forbidden: http.StatusForbidden, desk.Conflict: http.StatusConflict,
}

// failureFor turns an error into a message for the visitor. The cause of an unexpected error is only logged.
func (p *Pages) failureFor(req *request, err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if refusal, ok := errors.AsType[*desk.Refusal](err); ok {
		return &failure{statuses[refusal.Cause], capital(refusal.Reason) + "."}
	}
	if req.Context().Err() == nil {
		p.log.Error("a page failed", "page", req.Pattern, "error", err)
	}
	return &failure{http.StatusInternalServerError, "Something went wrong; the log of payrecon serve says what. Try again in a moment."}
}

func (p *Pages) fail(req *request, err error) {
	f := p.failureFor(req, err)
	view := struct {
		*failure
		SignInAt string
	}{f, p.Gate.signInURL(req.Request)}
	title := http.StatusText(f.Status)
	if f.Status == http.StatusUnauthorized {
		title = "Sign in"
	}
	if err := render(p, req, f.Status, "failure", title, view); err != nil {
		http.Error(req.w, p.failureFor(req, err).Message, http.StatusInternalServerError)
	}
}

// exclusive lets one request at a time do something.
type exclusive chan struct{}

func (t exclusive) run(ctx context.Context, work func() error) error {
	select {
	case t <- struct{}{}:
		defer func() { <-t }()
		return work()
	case <-ctx.Done():
		return &failure{http.StatusServiceUnavailable, "Other requests are ahead of this one. Try again in a moment."}
	}
}

package fakestripe

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"
)

type accountKey struct {
	live        bool
	connectedID string
}

// Account holds the objects that one key and Stripe-Account header can see.
type Account struct {
	server    *Server
	key       accountKey
	byID      map[string]object
	lists     map[kind]*timeline
	endpoints []*Endpoint
	misstated int64
}

func (a *Account) newHeader(of kind, prefix string, at time.Time) header {
	a.server.serial++
	serial := a.server.serial
	// The odd multiplier scrambles without collisions, so that no client can rely on the order of ids.
	id := fmt.Sprintf("%s_3S%016xSbx%03d", prefix, uint64(serial)*0x9e3779b97f4a7c15, serial%1000)
	return header{ID: id, Object: of, Created: at.Unix(), serial: serial}
}

func (a *Account) add(o object) {
	h := o.head()
	a.byID[h.ID] = o
	if a.lists[h.Object] == nil {
		a.lists[h.Object] = &timeline{}
	}
	a.lists[h.Object].add(o)
}

// find returns nil for an unknown id, one of another kind, or an event past retention.
func (a *Account) find(of kind, id string) object {
	o := a.byID[id]
	if o == nil || o.head().Object != of || o.head().Created < a.oldestKept(of) {
		return nil
	}
	return o
}

func (a *Account) oldestKept(of kind) int64 {
	if of == kindEvent {
		return a.server.options.Now().Add(-eventRetention).Unix()
	}
	return 0
}

// timeline is the objects of one kind, sorted only when read so that adding stays cheap.
type timeline struct {
	objects  []object
	shuffled bool
}

func (t *timeline) add(o object) {
	if n := len(t.objects); n > 0 && t.objects[n-1].head().Created > o.head().Created {
		t.shuffled = true
	}
	t.objects = append(t.objects, o)
}

// between returns the objects created from first to last inclusive, oldest first.
func (t *timeline) between(first, last int64) []object {
	if t == nil || first > last {
		return nil
	}
	if t.shuffled {
		slices.SortFunc(t.objects, byAge)
		t.shuffled = false
	}
	from := sort.Search(len(t.objects), func(i int) bool { return t.objects[i].head().Created >= first })
	to := sort.Search(len(t.objects), func(i int) bool { return t.objects[i].head().Created > last })
	return t.objects[from:to]
}

func byAge(a, b object) int {
	x, y := a.head(), b.head()
	return cmp.Or(cmp.Compare(x.Created, y.Created), cmp.Compare(x.serial, y.serial))
}

// Package judge holds payrecon to its six promises. It imports nothing of payrecon's: it is told the truth
// by whoever makes it, and reads only the JSON reports, the store's tables and what Stripe and Slack received.
package judge

import (
	"database/sql"
	"fmt"
	"time"
)

// What the manual promises, restated here so that a change in payrecon cannot move the goal.
const (
	settle         = 15 * time.Minute
	maxAttempts    = 3
	attemptSpacing = time.Hour
	// freshness is how long after its re-read began a fix may still arrive.
	freshness = 3 * time.Minute
	// rounding allows for times that are kept in whole seconds.
	rounding = 2 * time.Second
)

// Promise is one of the six, or the rule that all commands agree.
type Promise string

const (
	NoFalseAllClear  Promise = "never a false all-clear"
	NoHarmfulFix     Promise = "never a harmful fix"
	SeenFixed        Promise = "fixed means seen fixed"
	EveryCent        Promise = "every cent is explained"
	NoNoise          Promise = "no noise"
	NothingForgotten Promise = "nothing is forgotten"
	OneAnswer        Promise = "one question has one answer"
)

type Breach struct {
	Promise Promise
	Detail  string
}

type period struct{ from, until time.Time }

// Judge follows one simulation. It is not safe for concurrent use.
type Judge struct {
	Breaches []Breach
	// AllClears counts the outputs that said so.
	AllClears int

	store     *sql.DB
	histories []*History
	byKey     map[string]*History

	cases    map[int64]storedCase
	events   int64
	progress progress
	reports  map[string]*report // by run id
	// scheduled are the periods of the runs that a schedule started.
	scheduled []period
	slotsDone map[int64]bool
	// continuing are the starts of the stored runs that had no explicit window.
	continuing []time.Time
	// lastUnread is the last of those, by number, that could not read a source.
	lastUnread   int64
	lastUnreadAt time.Time
	misled       []*misledRun
	// mayRepeat counts the runs that were cut off while they talked to Slack. Each may have left one post unrecorded.
	mayRepeat int
}

func New(store *sql.DB) *Judge {
	return &Judge{
		store: store, byKey: map[string]*History{}, cases: map[int64]storedCase{}, reports: map[string]*report{}, slotsDone: map[int64]bool{},
	}
}

// Follow starts the history of a sale.
func (j *Judge) Follow(name string) *History {
	h := &History{name: name}
	j.histories = append(j.histories, h)
	return h
}

// Know ties an order's or a payment's id to a sale.
func (j *Judge) Know(key string, h *History) { j.byKey[key] = h }

// Planted counts the faults by kind, and those of them that were found.
func (j *Judge) Planted() (planted, found map[string]int) {
	planted, found = map[string]int{}, map[string]int{}
	for _, h := range j.histories {
		for _, f := range h.faults {
			planted[f.Kind]++
			if f.Case != "" {
				found[f.Kind]++
			}
		}
	}
	return planted, found
}

// about returns the sale that a finding names, or nil.
func (j *Judge) about(orderIDs, paymentIDs []string) *History {
	for _, keys := range [][]string{orderIDs, paymentIDs} {
		if len(keys) > 0 {
			return j.byKey[keys[0]]
		}
	}
	return nil
}

func (j *Judge) breach(promise Promise, format string, args ...any) {
	j.Breaches = append(j.Breaches, Breach{promise, stamp(time.Now()) + " " + fmt.Sprintf(format, args...)})
}

// readable is false, and a breach, when the evidence itself cannot be read.
func (j *Judge) readable(what string, err error) bool {
	if err != nil {
		j.breach(NothingForgotten, "%s cannot be read: %v", what, err)
	}
	return err == nil
}

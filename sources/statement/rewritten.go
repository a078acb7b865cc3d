package statement

import (
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"
)

// Writing is what a scheduled run remembers of a file, to notice a change that keeps its size and its time of saving.
// It can be stored as JSON.
type Writing struct {
	Touched int64 `json:"touched,omitzero,string"`
	// Sum is a hash of the content. It is taken only once the file has been touched, so most files never cost one.
	Sum uint64 `json:"sum,omitzero,string"`
}

// Writing is that of a file which a run lists for the first time.
func (f *File) Writing() Writing { return Writing{Touched: f.touched} }

// RewrittenSince reports whether the content may have changed. A new owner or a copy touches a file too, and
// some volumes get that at every start, so the hash keeps their files from being listed again by every run.
func (f *File) RewrittenSince(before Writing) (now Writing, rewritten bool, err error) {
	if f.touched == before.Touched {
		return before, false, nil
	}
	content, err := f.Open()
	if err != nil {
		return now, false, err
	}
	defer content.Close()
	hash := xxhash.New()
	if _, err := io.Copy(hash, content); err != nil {
		return now, false, fmt.Errorf("%s: %w", f.Name, err)
	}
	now = Writing{f.touched, hash.Sum64()}
	return now, now.Sum != before.Sum, nil
}

// chooseListed marks the files that are new or rewritten since a cursor, and returns what the next cursor keeps to tell that.
func (r *run) chooseListed(before cursor) (map[string]Writing, error) {
	known := r.filesOf(before)
	writings := map[string]Writing{}
	for _, file := range r.files {
		identity := file.identity()
		if _, isKnown := known[identity]; !isKnown {
			r.listed[file] = true
			writings[identity] = file.Writing()
			continue
		}
		writing, rewritten, err := file.RewrittenSince(before.Writings[identity])
		if err != nil {
			return nil, err
		}
		r.listed[file] = rewritten
		writings[identity] = writing
	}
	return writings, nil
}

package reconcile

// CaseChange is what one write of the store did to one case. Events to other systems are made from it.
type CaseChange struct {
	Finding *Finding
	// Was is blank for a new case.
	Was, State CaseState
	// History has the lines that the write added. The opening of a new case has none.
	History []Event
}

package reconcile

// CaseChange is what one write of the store did to one case. Events to other systems are made from it.
type CaseChange struct {
	Case *Case
	// Was is blank for a new case. State is the stored one, which may be a person's and not Case.State.
	Was, State CaseState
	// History has the lines that the write added. The opening of a new case has none.
	History []Event
}

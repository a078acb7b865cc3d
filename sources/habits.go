package sources

// Habits are where a provider's webhooks depart from one event a request, acknowledged by the status alone.
type Habits struct {
	// Acknowledgement is the body of a 200.
	Acknowledgement string
	// Split gives each event of a verified request a notification of its own.
	Split func(Notification) []Notification
	// RepeatsUntilApplied is set where the provider goes by what the handler did, and not by its answer.
	RepeatsUntilApplied bool
}

// Peculiar is a Scheme that has Habits.
type Peculiar interface {
	Habits() Habits
}

package check

import (
	"fmt"
	"time"

	"payrecon/reconcile"
)

// clockTolerance is the most by which this machine's clock may differ from a provider's. Signed webhooks allow as much.
const clockTolerance = 5 * time.Minute

// Clock returns how far this machine's clock is ahead of those of the providers that have answered.
// If it is too far off either way, no window and no age can be trusted, and the check must halt.
func Clock(accounts []reconcile.Account) (ahead time.Duration, halt *Halt) {
	for _, account := range accounts {
		clocked, ok := account.Provider.(reconcile.Clocked)
		if !ok {
			continue
		}
		lead := clocked.ClockLead()
		ahead = max(ahead, lead)
		if lead.Abs() <= clockTolerance || halt != nil {
			continue
		}
		direction := "ahead of"
		if lead < 0 {
			direction = "behind"
		}
		halt = &Halt{"clock", fmt.Errorf("this machine's clock is %s %s that of %s, so nothing was judged or sent; set the clock right",
			lead.Abs().Round(time.Minute), direction, account.Name)}
	}
	return ahead, halt
}

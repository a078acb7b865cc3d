package sources

import (
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

const (
	// dateResolution is the precision of the Date header.
	dateResolution = time.Second
	// clockReadingTTL keeps a long-lived process from acting on a reading that was made before its clock was corrected.
	clockReadingTTL = time.Hour
)

// clock compares this machine's time with the Date header of a provider's answers.
type clock struct {
	now    func() time.Time
	latest atomic.Pointer[clockReading]
}

type clockReading struct {
	at   time.Time
	lead time.Duration
}

// observe records the provider's clock from a reply whose headers have just arrived. Only a success or a 404 counts, since a proxy with a
// clock of its own may have written any other reply.
func (c *clock) observe(sent time.Time, reply *http.Response) {
	stated, err := http.ParseTime(reply.Header.Get("Date"))
	if err != nil || reply.StatusCode/100 != 2 && reply.StatusCode != http.StatusNotFound {
		return
	}
	// A cache repeats the original date, and says how long ago that was.
	if age, err := strconv.ParseUint(reply.Header.Get("Age"), 10, 32); err == nil {
		stated = stated.Add(time.Duration(age) * time.Second)
	}
	received := c.now()
	c.latest.Store(&clockReading{at: received, lead: minClockSkew(sent, received, stated)})
}

// minClockSkew is the smallest difference between the clocks that explains an answer. The provider read its clock
// at some moment between sent and received, and dropped the fraction of the second.
func minClockSkew(sent, received, stated time.Time) time.Duration {
	if ahead := sent.Sub(stated.Add(dateResolution)); ahead > 0 {
		return ahead
	}
	return min(received.Sub(stated), 0)
}

// ClockLead implements reconcile.Clocked for a provider that uses this client.
func (c *Client) ClockLead() time.Duration {
	reading := c.clock.latest.Load()
	if reading == nil || c.clock.now().Sub(reading.at).Abs() > clockReadingTTL {
		return 0
	}
	return reading.lead
}

package model

import "time"

// BrokerCanary is what the probes of one broker of a cluster have shown.
type BrokerCanary struct {
	Name string
	Canary
}

// Slowest returns the name of the broker whose confirms take longest, or "" if brokers are not probed one by one.
func (c *Canary) Slowest() string {
	for i := range c.Brokers {
		if b := &c.Brokers[i]; b.ConfirmP95.Known && b.ConfirmP95 == c.ConfirmP95 {
			return b.Name
		}
	}
	return ""
}

// Canary is what probe messages sent through the broker have shown.
type Canary struct {
	// Failure says why no probe can be sent.
	Failure string
	// Pending is how long the probe now under way has gone unconfirmed.
	Pending time.Duration
	// ConfirmP95 is taken over recent probes, the pending one included.
	ConfirmP95         Maybe[time.Duration]
	Confirm, RoundTrip Histogram
	// Brokers is given where each broker of a cluster is probed.
	Brokers []BrokerCanary
}

package statefile

import (
	"hash/maphash"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/model"
	"capmon/internal/monitor"
)

const (
	// The state is saved every few polls, but takes no more than a hundredth of the time.
	pollsPerSave = 3
	saveShare    = 100
	// While no verdict changes, a crash would lose only some history, and saving takes a thousandth.
	calmShare    = 1000
	maxSaveEvery = 5 * time.Minute
)

// pace says when to save. Its zero value has saved nothing.
type pace struct {
	// took is how long the last attempt did, with the wait for the disk.
	took time.Duration
	// The last good save had these verdicts, and will do for them until calmUntil.
	verdicts  uint64
	calmUntil time.Time
}

// pause returns how long to wait before asking whether a save is due.
func (p *pace) pause(s *monitor.Snapshot) time.Duration {
	pause := maxSaveEvery
	for _, source := range s.Sources {
		pause = min(pause, pollsPerSave*source.Interval)
	}
	return min(max(pause, saveShare*p.took), maxSaveEvery)
}

// due reports whether a save should not wait for another pause.
func (p *pace) due(s *monitor.Snapshot) bool {
	return s.At.Add(p.pause(s)).After(p.calmUntil) || digestOfVerdicts(s) != p.verdicts
}

// saved notes a good save of the state as of a snapshot, which took some time to encode.
func (p *pace) saved(s *monitor.Snapshot, encoding time.Duration) {
	p.verdicts, p.calmUntil = digestOfVerdicts(s), s.At.Add(min(calmShare*encoding, maxSaveEvery))
}

var seed = maphash.MakeSeed()

// digestOfVerdicts changes when a backlog, a page or a finding begins or ends.
func digestOfVerdicts(s *monitor.Snapshot) (digest uint64) {
	type verdict struct {
		about            model.QueueID
		paging           bool
		finding, subject string
	}
	addFindings := func(findings []alerts.Finding) {
		for _, f := range findings {
			digest += maphash.Comparable(seed, verdict{f.About, f.Severity == alerts.Page, f.Name, f.Subject})
		}
	}
	for _, source := range s.Sources {
		addFindings(source.Findings)
	}
	for q := range s.Queues() {
		if addFindings(q.Findings); q.State.Behind() || q.Paging {
			digest += maphash.Comparable(seed, verdict{about: q.Sample.ID, paging: q.Paging})
		}
	}
	return digest
}

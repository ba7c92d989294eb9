package alerts

import (
	"time"

	"capmon/internal/mailhealth"
	"capmon/internal/model"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
)

var memoryAlarm = &Invariant{
	Name: "memory_alarm", Severity: Page,
	Summary:  "A broker's memory alarm blocks all publishers.",
	Milder:   "A broker is heading for its memory alarm.",
	Meaning:  "A node's memory alarm has been on, or on and off, for `finding_for`. It warns when, for `trend_for`, the trend has put the alarm under an hour away, and then pages as soon as it is on.",
	Confirm:  "Look at `capmon_resource_alarm` and `capmon_resource_headroom_bytes`. `rabbitmq-diagnostics memory_breakdown` says what holds the memory.",
	Cause:    "Backlogs, unacked messages or connections fill the node's memory.",
	Advice:   "Get the largest queues drained. Raise the watermark only if the host has memory to spare, and do not restart the node.",
	ofSource: checkMemory,
	flickers: true,
}

// memoryHorizon is short because memory is given back as fast as it is taken.
const memoryHorizon = time.Hour

func checkMemory(s *sourceCase) {
	for i := range s.Resources {
		r := &s.Resources[i]
		if r.Kind != model.Memory {
			continue
		}
		// An alarm that is only just off is still a page, and not yet a forecast.
		if checkAlarm(s, r); r.Alarm || s.severityOf(s.invariant, about(r.Name)) == Page {
			continue
		}
		if e := checkFilling(s, r, min(memoryHorizon, s.Settings.LimitHorizon)); e != nil {
			e.Severity = Warning
		}
	}
}

var diskAlarm = &Invariant{
	Name: "disk_alarm", Severity: Page,
	Summary:  "A broker is out of disk, and takes no more messages.",
	Meaning:  "A node's disk alarm has been on, or a log directory full, for `finding_for`.",
	Confirm:  "Look at `capmon_resource_alarm`, and run `df` on the node's data directory.",
	Cause:    "Backlogs, retained logs or other files fill the disk.",
	Advice:   "Grow the disk, or remove logs and dumps. Never delete files from the broker's data directory.",
	ofSource: checkDiskAlarms,
	flickers: true,
}

func checkDiskAlarms(s *sourceCase) {
	for i := range s.Resources {
		if r := &s.Resources[i]; r.Kind == model.Disk {
			checkAlarm(s, r)
		}
	}
}

func checkAlarm(s *sourceCase, r *model.ResourceAssessment) {
	if !r.Alarm {
		return
	}
	if e := s.violatedOn(about(r.Name), s.Settings.FindingFor); e != nil {
		e.say("The %s alarm of %s is on.", r.Kind, r.Name)
		addQueuedShare(e, r)
	}
}

var diskFilling = &Invariant{
	Name: "disk_filling", Severity: Warning,
	Summary:  "A disk is on course to fill.",
	Meaning:  "For `trend_for`, the trend has put a broker's disk alarm, a full log directory or a full spool within `limit_horizon`.",
	Confirm:  "`capmon_resource_time_to_full_seconds` is falling. Compare the headroom with `capmon_resource_queued_bytes`.",
	Cause:    "A backlog is growing, retention keeps more than the disk holds, or something else writes to it.",
	Advice:   "Grow the disk, drain the backlog or shorten the retention, while there is time.",
	ofSource: checkDisksFilling,
}

func checkDisksFilling(s *sourceCase) {
	for i := range s.Resources {
		if r := &s.Resources[i]; r.Kind != model.Memory && !r.Alarm {
			checkFilling(s, r, s.Settings.LimitHorizon)
		}
	}
}

// checkFilling returns the finding of a resource that runs out within the horizon, once it is raised.
func checkFilling(s *sourceCase, r *model.ResourceAssessment, horizon time.Duration) *episode {
	fullIn := r.FullIn.Or(model.Never)
	if fullIn >= horizon {
		if !r.FullIn.Known || model.Seconds(fullIn) < nearMargin*horizon.Seconds() {
			s.unsureOn(aboutResource(r))
		}
		return nil
	}
	e := s.violatedOn(aboutResource(r), s.Settings.TrendFor)
	if e != nil {
		e.say("%s has %s left, which lasts %s at this rate.", r.Name, amount(r, r.Headroom), units.Duration(fullIn))
		addQueuedShare(e, r)
	}
	return e
}

var diskPressure = &Invariant{
	Name: "disk_pressure", Severity: Warning,
	Summary:  "A mail spool is nearly full.",
	Meaning:  "Under a fifth of the spool's bytes or inodes are free after the server's reserve, or it refuses mail for lack of them.",
	Confirm:  "Run `df` and `df -i` on the spool. `capmon_resource_queued_bytes` is the queue's own part.",
	Cause:    "Queued mail fills the spool, or something else on the same filesystem does.",
	Advice:   "Grow the filesystem or clear what fills it. Remove mail only with the server's own tools.",
	ofSource: checkSpool,
}

func checkSpool(s *sourceCase) {
	for i := range s.Resources {
		r := &s.Resources[i]
		if !isSpool(r.Kind) || r.Usable.Or(0) <= 0 {
			continue
		}
		free := r.Headroom / r.Usable.Value
		if mailhealth.SpoolBand(free, r.Alarm) != mailhealth.Risk {
			if free < headroomMargin*mailhealth.RiskSpoolFree {
				s.unsureOn(aboutResource(r))
			}
			continue
		}
		e := s.violatedOn(aboutResource(r), s.Settings.FindingFor)
		if e == nil {
			continue
		}
		e.say("%s has %s left, which is %s.", r.Name, amount(r, r.Headroom), units.Percent(free))
		switch share, known := addQueuedShare(e, r); {
		case !known:
		case share >= 0.5:
			e.Cause = "Queued mail fills the spool."
			e.Advice = "Find the destination or sender behind the backlog, and grow the filesystem. Remove mail only with the server's own tools."
		default:
			e.Cause = "Something other than the queue fills the filesystem, such as logs or mailboxes."
			e.Advice = "Find it with du and move it, or give the spool a filesystem of its own."
		}
	}
}

func isSpool(kind model.ResourceKind) bool { return kind == model.Spool || kind == model.Inodes }

// aboutResource tells a spool's inodes from its bytes, which go by the same name.
func aboutResource(r *model.ResourceAssessment) concern {
	if r.Kind == model.Inodes {
		return about(r.Name + " (inodes)")
	}
	return about(r.Name)
}

func amount(r *model.ResourceAssessment, n float64) string {
	switch r.Kind {
	case model.Inodes:
		return phrase.Count(n, "inode")
	case model.Memory:
		return units.Bytes(n) + " of memory"
	default:
		return units.Bytes(n)
	}
}

// addQueuedShare says how much of what is in use is queued messages, and returns that share.
func addQueuedShare(e *episode, r *model.ResourceAssessment) (share float64, known bool) {
	used := r.Usable.Or(0) - r.Headroom
	if !r.Queued.Known || used <= 0 {
		return 0, false
	}
	share = min(1, r.Queued.Value/used)
	e.add("Queued messages take %s, or %s of what is in use.", amount(r, r.Queued.Value), units.Percent(share))
	return share, true
}

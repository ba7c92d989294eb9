package monitor

import (
	"errors"
	"time"

	"go.uber.org/zap"
)

// healthLog tells of each trouble with a source once when it starts, and once when it ends.
type healthLog struct {
	log *zap.Logger

	polled, crashed       bool
	downSince             time.Time
	incomplete, truncated LogOnce
}

func newHealthLog(log *zap.Logger) *healthLog {
	return &healthLog{
		log:        log,
		incomplete: LogOnce{Began: "Source is read only in part", Ended: "Source is read in full again"},
		truncated: LogOnce{
			Began: "Some queues are not watched, being past max_queues or the limit on names: ignore some, raise the limit or shard",
			Ended: "All queues are watched again",
		},
	}
}

func (h *healthLog) note(poll Poll) {
	if poll.Err != nil {
		h.failed(poll)
		return
	}
	reading := &poll.Reading
	queues := zap.Int("queues", len(reading.Queues))
	switch {
	case !h.downSince.IsZero():
		h.log.Info("Source is up again", queues, zap.Duration("down_for", poll.At.Sub(h.downSince).Round(time.Second)))
	case !h.polled:
		h.log.Info("Source is up", queues)
	}
	h.polled, h.downSince = true, time.Time{}

	h.incomplete.Note(h.log, reading.Incomplete != "", zap.String("reason", reading.Incomplete))
	h.truncated.Note(h.log, reading.Truncated > 0, zap.Int("left_out", reading.Truncated))
}

func (h *healthLog) failed(poll Poll) {
	crash, isCrash := errors.AsType[*crashError](poll.Err)
	switch {
	case isCrash && !h.crashed:
		h.crashed = true
		h.log.Error("Source is down", zap.Error(poll.Err), crash.stack)
	case h.downSince.IsZero():
		h.log.Error("Source is down", zap.String("error", poll.Err.Error()))
	default:
		h.log.Debug("Source is still down", zap.String("error", poll.Err.Error()))
	}
	if h.downSince.IsZero() {
		h.downSince = poll.At
	}
}

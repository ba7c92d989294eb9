// Package track runs the model's stages, from a sample to its assessment.
package track

import (
	"cmp"
	"sync"
	"time"

	"capmon/internal/model"
	"capmon/internal/model/judge"
	"capmon/internal/model/mailqueue"
	"capmon/internal/model/measure"
	"capmon/internal/model/profile"
	"capmon/internal/model/stored"
)

// Tracker follows one queue from sample to sample, in a few kilobytes. The zero value has seen nothing.
type Tracker struct {
	// mail is nil for any queue but a mail server's.
	mail    *mailqueue.Judge
	measure measure.Queue
	profile profile.Profile
	judge   judge.Queue
}

// workspace is used again, as it would be most of a poll's garbage.
type workspace struct {
	measurement measure.Measurement
	listed      model.Sample
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// release lets go of the sample, which would keep all those of its poll in memory.
func (w *workspace) release() {
	w.measurement.Sample = nil
	workspaces.Put(w)
}

// Observe takes the next sample and assesses the queue.
func (t *Tracker) Observe(at time.Time, s *model.Sample, settings *model.Settings) model.Assessment {
	w := workspaces.Get().(*workspace)
	defer w.release()
	if s.Parts != nil {
		w.listed = s.Listed(w.listed.Partitions)
		s = &w.listed
	}
	if s.Mail != nil {
		t.mail = cmp.Or(t.mail, new(mailqueue.Judge))
		s = t.mail.Observe(at, s)
	}
	m := &w.measurement
	t.measure.Take(m, at, s, settings, t.judge.Feedback())
	t.profile.Take(m)
	return t.judge.Assess(m, &t.profile)
}

// Appeared says, before the first sample, that the queue did not exist at the poll before.
func (t *Tracker) Appeared() { t.judge.Appeared() }

// Profile returns a copy of the queue's last four weeks.
func (t *Tracker) Profile() *profile.Profile { return t.profile.Clone() }

// History returns the queue's past, oldest first.
func (t *Tracker) History() []model.Point { return t.measure.Points() }

// Save returns all that the tracker knows, with the main figures of its last assessment. It shares nothing with either.
// It uses the room of an earlier result, since a save of many queues would else leave as much garbage as they take.
func (t *Tracker) Save(last *model.Assessment, room *stored.Queue) stored.Queue {
	measured := t.measure.Save(&room.Measured)
	return stored.Queue{
		Last: stored.AssessmentOf(last), Measured: measured, Judged: t.judge.Save(measured.Began), Profile: t.profile.Save(&room.Profile), Mail: t.mail.Save(),
	}
}

// Restore takes up what was saved. The assessment that it returns has the figures that alerts need until the next sample.
func (t *Tracker) Restore(kept *stored.Queue) (model.Assessment, error) {
	measured, err := measure.Restore(&kept.Measured)
	if err != nil {
		return model.Assessment{}, err
	}
	past, err := profile.Restore(&kept.Profile)
	if err != nil {
		return model.Assessment{}, err
	}
	*t = Tracker{mail: mailqueue.Restore(kept.Mail), measure: measured, profile: past, judge: judge.Restore(kept.Measured.Began, &kept.Judged)}
	return kept.Last.Assessment(), nil
}

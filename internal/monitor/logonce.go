package monitor

import (
	"sync/atomic"

	"go.uber.org/zap"
)

// LogOnce is logged once when it begins and once when it ends, however often it is seen.
type LogOnce struct {
	Began, Ended string
	present      atomic.Bool
}

// Note says whether the trouble is there now.
func (t *LogOnce) Note(log *zap.Logger, present bool, detail zap.Field) {
	switch was := t.present.Swap(present); {
	case present && !was:
		log.Warn(t.Began, detail)
	case was && !present:
		log.Info(t.Ended)
	}
}

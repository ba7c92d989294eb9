package export

import (
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/view/metric"
)

type resourceFigure func(*model.ResourceAssessment) model.Maybe[float64]

var resourceFamilies = []family{
	ofResource(metric.ResourceHeadroomBytes, inBytes(headroom)),
	ofResource(metric.ResourceUsableBytes, inBytes(usable)),
	ofResource(metric.ResourceQueuedBytes, inBytes(queued)),
	ofResource(metric.ResourceHeadroomInodes, inInodes(headroom)),
	ofResource(metric.ResourceUsableInodes, inInodes(usable)),
	ofResource(metric.ResourceQueuedInodes, inInodes(queued)),
	ofResource(metric.ResourceAlarm, func(r *model.ResourceAssessment) model.Maybe[float64] { return model.Some(oneIf(r.Alarm)) }),
	ofResource(metric.ResourceTimeToFull, func(r *model.ResourceAssessment) model.Maybe[float64] {
		return model.Maybe[float64]{Value: model.Seconds(r.FullIn.Value), Known: r.FullIn.Known}
	}),
}

func ofResource(m *metric.Metric, figure resourceFigure) family {
	return ofSource(m, func(e *encoder, s *monitor.Source) {
		for i := range s.Resources {
			r := &s.Resources[i]
			e.maybe(figure(r), string(r.Kind), r.Name)
		}
	})
}

func headroom(r *model.ResourceAssessment) model.Maybe[float64] { return model.Some(r.Headroom) }
func usable(r *model.ResourceAssessment) model.Maybe[float64]   { return r.Usable }
func queued(r *model.ResourceAssessment) model.Maybe[float64]   { return r.Queued }

func inBytes(figure resourceFigure) resourceFigure  { return inUnit(false, figure) }
func inInodes(figure resourceFigure) resourceFigure { return inUnit(true, figure) }

func inUnit(inodes bool, figure resourceFigure) resourceFigure {
	return func(r *model.ResourceAssessment) model.Maybe[float64] {
		if (r.Kind == model.Inodes) != inodes {
			return model.Maybe[float64]{}
		}
		return figure(r)
	}
}

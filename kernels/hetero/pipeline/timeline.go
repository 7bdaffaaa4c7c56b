package pipeline

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"warpstep/kernels/gpu/stream"
)

// Stage is a step that each slice, or each tile, goes through.
type Stage string

// The stages. The first and last are the host's.
const (
	Serialize   Stage = "serialize"
	Upload      Stage = "upload"
	Compute     Stage = "compute"
	Download    Stage = "download"
	Deserialize Stage = "deserialize"
)

// Stages lists them in order.
var Stages = []Stage{Serialize, Upload, Compute, Download, Deserialize}

// Timeline is what a run did when. On the simulator its times mean nothing.
type Timeline struct {
	Elapsed time.Duration
	Spans   []Span // by their starts
}

// Span is a slice's time in a stage, counted from the start of the run.
type Span struct {
	Stage                 Stage
	Device, Slice, Buffer int
	Start, End            time.Duration
}

// Bottleneck is the stage that was busy for longest.
func (t *Timeline) Bottleneck() Stage {
	busy := map[Stage]time.Duration{}
	for _, s := range t.Spans {
		busy[s.Stage] += s.End - s.Start
	}
	return slices.MaxFunc(Stages, func(a, b Stage) int { return cmp.Compare(busy[a], busy[b]) })
}

// recorder notes the host's spans by its clock, and the device's by events.
type recorder struct {
	began    time.Time
	origin   stream.Event // ties the device's clock to the host's
	originAt time.Duration

	mutex  sync.Mutex
	hosts  []Span
	queued []queuedSpan
}

type queuedSpan struct {
	Span
	events stream.Interval
}

func (r *recorder) onHost(s Span, do func()) {
	s.Start = time.Since(r.began)
	do()
	s.End = time.Since(r.began)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.hosts = append(r.hosts, s)
}

// onDevice gives the event that follows the work.
func (r *recorder) onDevice(s Span, on stream.Stream, queue func()) stream.Event {
	events := stream.Mark(on, queue)
	r.queued = append(r.queued, queuedSpan{s, events})
	return events.End
}

func (r *recorder) addSpans(t *Timeline) error {
	t.Spans = append(t.Spans, r.hosts...)
	for _, q := range r.queued {
		start, startErr := q.events.Start.Since(r.origin)
		end, endErr := q.events.End.Since(r.origin)
		if err := cmp.Or(startErr, endErr); err != nil {
			return err
		}
		q.Start, q.End = r.originAt+start, r.originAt+end
		t.Spans = append(t.Spans, q.Span)
	}
	slices.SortStableFunc(t.Spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	return nil
}

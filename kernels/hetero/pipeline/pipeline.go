package pipeline

import (
	"cmp"
	"context"
	_ "embed" // for Source
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"warpstep/kernels/gpu/stream"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// Pipeline is a plan with its buffers in place.
type Pipeline struct {
	work    Work
	plan    Plan
	workers []*worker
}

// worker is a device with its buffers.
type worker struct {
	stream.Device
	module          device.Module
	memory          device.Ptr // holds all its buffers
	inputs, outputs []buffer
}

// buffer is the same size on each side: pinned on the host, and on the device.
type buffer struct {
	host   []byte
	device device.Ptr
}

// Open gives each device so many input and output buffers. It allocates nothing
// else there, then or later.
func Open(w Work, plan Plan, buffers int, devices ...stream.Device) (*Pipeline, error) {
	p := &Pipeline{work: w, plan: plan}
	for _, d := range devices {
		s := &worker{Device: d}
		p.workers = append(p.workers, s)
		if err := s.open(w, plan, buffers); err != nil {
			return nil, errors.Join(err, p.Close())
		}
	}
	return p, nil
}

func (s *worker) open(w Work, plan Plan, buffers int) (err error) {
	if s.module, err = s.Load(ptx.NewCode(w.PTX())); err != nil {
		return err
	}
	if s.memory, err = s.Alloc(device.Buffer{Name: "the pipeline", Bytes: plan.DeviceBytes(w, buffers)}); err != nil {
		return err
	}
	next := s.memory
	add := func(list *[]buffer, bytes int) error {
		pinned, err := s.Pin(bytes)
		if err == nil {
			*list = append(*list, buffer{pinned, next})
			next += device.Ptr(Align(bytes))
		}
		return err
	}
	input, output := w.Bytes(plan.Slice)
	for i := 0; i < buffers && err == nil; i++ {
		err = errors.Join(add(&s.inputs, input), add(&s.outputs, output))
	}
	return err
}

// Close releases the buffers, but not the devices.
func (p *Pipeline) Close() (err error) {
	for _, s := range p.workers {
		for _, b := range slices.Concat(s.inputs, s.outputs) {
			err = errors.Join(err, s.Unpin(b.host))
		}
		if s.memory != 0 {
			err = errors.Join(err, s.Free(s.memory))
		}
		if s.module != nil {
			err = errors.Join(err, s.module.Close())
		}
	}
	return err
}

// Run does all the work once. The devices take tiles round-robin.
func (p *Pipeline) Run(ctx context.Context) (*Timeline, error) {
	began := time.Now()
	flows := make([]*flow, len(p.workers))
	group, ctx := errgroup.WithContext(ctx)
	for i := range p.workers {
		flows[i] = newFlow(p, i, began)
		group.Go(func() error { return flows[i].feed(ctx) })
		group.Go(flows[i].drain)
	}
	err := group.Wait()
	timeline := &Timeline{Elapsed: time.Since(began)}
	for _, f := range flows {
		if err == nil {
			err = f.addSpans(timeline)
		}
		err = cmp.Or(err, f.close())
	}
	return timeline, err
}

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

// Span is a slice's time in a stage, in milliseconds from the start of the run.
type Span struct {
	Stage  Stage   `json:"stage"`
	Device int     `json:"device"`
	Slice  int     `json:"slice"`
	Buffer int     `json:"buffer"`
	Start  float64 `json:"start_milliseconds"`
	End    float64 `json:"end_milliseconds"`
}

func milliseconds(d time.Duration) float64 { return float64(d.Nanoseconds()) / 1e6 }

// Bottleneck is the stage that was busy for longest.
func (t *Timeline) Bottleneck() Stage {
	busy := map[Stage]float64{}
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
	s.Start = milliseconds(time.Since(r.began))
	do()
	s.End = milliseconds(time.Since(r.began))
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
		q.Start, q.End = milliseconds(r.originAt+start), milliseconds(r.originAt+end)
		t.Spans = append(t.Spans, q.Span)
	}
	slices.SortStableFunc(t.Spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	return nil
}

// Source is the text of the five stages.
//
//go:embed flow.go
var Source string

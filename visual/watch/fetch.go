package watch

import (
	"context"
	"errors"
	"slices"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/visual/internal/ring"
	"warpstep/visual/shell"
)

// need is the key of a background task.
type need struct {
	kind    needKind
	subject *subject
	window  device.Window
}

type needKind uint8

const (
	needWindow needKind = iota
	needEnding
	needCounts
	needCheck
	needEvents
)

var errCancelled = errors.New("recording was cancelled")

// needs lists what the screen lacks, the most urgent first.
func (s *Screen) needs() []need {
	subjects := []*subject{s.main}
	if s.view == Compare && s.before != nil {
		subjects = append(subjects, s.before)
	}
	needs := s.eventsNeeded()
	for _, subject := range subjects {
		if !subject.window.surrounds(subject.want) {
			needs = append(needs, need{needWindow, subject, windowAround(subject.want)})
		}
	}
	for _, subject := range subjects {
		if subject.ready() && (subject.ending == nil || subject.ending.Block != subject.at.block) {
			needs = append(needs, need{needEnding, subject, windowAround(cursor{block: subject.at.block, step: pastTheEnd})})
		}
	}
	if s.main.ready() {
		needs = append(needs, need{kind: needCounts, subject: s.main})
	}
	if s.options.Check != nil {
		needs = append(needs, need{kind: needCheck})
	}
	if s.main.ready() && s.before != nil {
		needs = append(needs, need{kind: needCounts, subject: s.before})
	}
	for _, peer := range s.peers {
		if s.main.ready() && s.view == Limits {
			needs = append(needs, need{kind: needCounts, subject: peer})
		}
	}
	return slices.DeleteFunc(needs, func(n need) bool {
		return n.kind == needWindow && n.subject.ready() && n.subject.window.Window == n.window
	})
}

// fetch keeps the compared kernel in lockstep, and starts recording what is now missing.
func (s *Screen) fetch() tea.Cmd {
	s.main.seek(s.main.want)
	if s.before != nil && s.view == Compare {
		to := s.main.at
		if !s.before.ready() {
			to.block, to.warp = 0, 0 // its grid may be smaller
		}
		s.before.seek(to)
	}
	return s.queue.Next()
}

func (s *Screen) task(n need) shell.Task {
	do := s.workFor(n)
	return func(ctx context.Context, _ shell.Report) (func(), error) {
		recorder, err := s.options.Open(ctx)
		if err != nil {
			return nil, err
		}
		return do(ctx, recorder)
	}
}

func (s *Screen) taskDone(n need) tea.Cmd {
	// Recordings replace each other, so the same one may be needed again.
	if n.kind != needCounts && n.kind != needCheck && s.queue.Err(n) == nil {
		s.queue.Forget(n)
	}
	if n.kind == needCheck && s.options.AtFinding && len(s.findings) > 0 {
		return s.pickFinding(0)
	}
	return s.fetch()
}

// work is a shell.Task that has been given its recorder.
type work func(context.Context, Recorder) (commit func(), err error)

func (s *Screen) workFor(n need) work {
	if n.kind == needCheck {
		return func(ctx context.Context, _ Recorder) (func(), error) {
			found, err := s.options.Check(ctx)
			return func() { s.note(found) }, err
		}
	}
	of, warp := n.subject, n.subject.want.warp
	if n.kind == needEvents {
		return s.introduced(of, func(ctx context.Context, recorder Recorder) (func(), error) {
			r, err := s.record(ctx, recorder, n, warp)
			if err != nil {
				return nil, err
			}
			replayed := ring.New(r.Trace.Trace)
			return func() { s.keepEvents(r, replayed) }, nil
		})
	}
	if n.kind == needCounts {
		return s.introduced(of, func(ctx context.Context, recorder Recorder) (func(), error) {
			counts, err := recorder.Count(ctx, of.target, s.options.Size)
			return func() { of.counts = counts }, err
		})
	}
	return s.introduced(of, func(ctx context.Context, recorder Recorder) (func(), error) {
		r, err := s.record(ctx, recorder, n, warp)
		return func() { s.keep(n, r) }, err
	})
}

// introduced adds to the first work on a subject what is read from its text alone.
func (s *Screen) introduced(of *subject, then work) work {
	if of.code != nil {
		return then
	}
	return func(ctx context.Context, recorder Recorder) (func(), error) {
		properties := recorder.Properties()
		code, product := highlight(of.target), productOf(of.target, s.options.Size, properties)
		commit, err := then(ctx, recorder)
		return func() {
			of.code, of.product, s.properties = code, product, properties
			commit()
		}, err
	}
}

// record records a window. If that lies past the warp's end, or an ending's past
// the longest warp's, it records the last steps instead.
func (s *Screen) record(ctx context.Context, recorder Recorder, n need, warp int) (*recording, error) {
	window := n.window
	trace, err := recorder.Trace(ctx, n.subject.target, s.options.Size, window)
	if err != nil {
		return nil, err
	}
	if warp = arith.Clamp(warp, len(trace.Warps)); window.Skip > 0 && len(trace.Warps[warp].Accesses) == 0 {
		length := trace.Warps[warp].Ran
		for _, other := range trace.Warps {
			if n.kind == needEnding {
				length = max(length, other.Ran)
			}
		}
		window.Skip = max(min(length, window.Skip)-windowSteps, 0)
		if trace, err = recorder.Trace(ctx, n.subject.target, s.options.Size, window); err != nil {
			return nil, err
		}
	}
	return digest(trace, window), nil
}

func (s *Screen) keep(n need, r *recording) {
	if n.subject == s.main {
		s.note(r.Findings)
	}
	if n.kind == needEnding {
		n.subject.ending = r
		return
	}
	// Asking again would bring the same steps, so the nearest of them must do.
	if want := &n.subject.want; windowAround(*want) == n.window {
		length, _ := r.length(arith.Clamp(want.warp, len(r.Warps)))
		want.step = arith.Clamp(want.step, length)
	}
	n.subject.receive(r)
}

// note adds the findings that are new: those of another kind or line.
func (s *Screen) note(found []finding.Finding) {
	for _, f := range found {
		if !slices.ContainsFunc(s.findings, func(old finding.Finding) bool { return old.Kind == f.Kind && old.Position == f.Position }) {
			s.findings, s.finding = append(s.findings, f), -1
		}
	}
	finding.Sort(s.findings)
}

// failure is why the wanted step of a subject cannot be shown, or nil.
func (s *Screen) failure(of *subject) error {
	if of.window.holds(of.want) {
		return nil
	}
	return s.queue.Err(need{needWindow, of, windowAround(of.want)})
}

// waiting reports whether the viewer is waiting for a recording.
func (s *Screen) waiting() bool {
	n, running := s.queue.Running()
	if n.kind == needEvents || s.inStages() {
		return running && n.kind == needEvents && s.awaitsEvents()
	}
	return running && n.kind == needWindow && !n.subject.window.holds(n.subject.want)
}

func (s *Screen) cancel() tea.Cmd {
	n, running := s.queue.Running()
	s.Pause()
	switch {
	case !running: // a click came after the task had finished
	case s.inStages():
		s.story.want, s.story.goal = s.story.now(), nil
		s.main.seek(cursor{block: s.story.window.Block})
	case s.main.ready() && n.subject == s.main:
		s.main.seek(s.main.at)
	default:
		s.queue.Finish(n, errCancelled)
		s.queue.Finish(need{needWindow, n.subject, windowAround(n.subject.want)}, errCancelled)
	}
	return nil
}

func (s *Screen) failed() bool {
	return slices.ContainsFunc(s.eventsNeeded(), func(n need) bool { return s.queue.Err(n) != nil }) ||
		s.failure(s.main) != nil || s.view == Compare && s.before != nil && s.failure(s.before) != nil
}

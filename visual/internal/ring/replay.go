package ring

import (
	"slices"

	"warpstep/sim/access"
	"warpstep/visual/internal/canvas"
)

// snapshot is how things stand after a moment.
type snapshot struct {
	stages []state
	latest []int // each role's last moment at a stage
}

// state is what is known of a stage. A copy counts as under way until a wait shows otherwise.
type state struct {
	status  status
	fills   int
	phase   int // of the mbarrier, when the copies started
	copies  []*access.Event
	readers []reader
}

// reader is a batch of wgmmas that has not been waited for.
type reader struct{ role, batch int }

type status uint8

const (
	empty status = iota
	copying
	full
	inUse
	used
)

var looks = [...]struct {
	name, glyph string
	ink         canvas.Style
}{
	empty: {"empty", "·", canvas.Muted}, copying: {"copying", "░", canvas.MatrixB}, full: {"full", "▒", canvas.Accent},
	inUse: {"in use", "█", canvas.Good}, used: {"used", "▁", canvas.Muted},
}

// apply gives the snapshot after a moment, and finds the moment's stage.
func (r *Ring) apply(before snapshot, index int) snapshot {
	m, now := &r.Moments[index], snapshot{slices.Clone(before.stages), slices.Clone(before.latest)}
	m.Stage = r.stageOf(m.Barrier)
	for i := range now.stages {
		s := &now.stages[i]
		switch {
		case i == m.Stage && m.Barrier != 0:
			s.signal(m, m.Barrier == r.Stages[i].full)
		case m.Kind == access.Multiply && r.Stages[i].holds(m.Shared):
			m.Stage, s.readers = i, append(slices.Clip(s.readers), reader{m.Role, m.CommitGroup})
			if s.status == full || s.status == used {
				s.status = inUse
			}
		case m.Kind == access.AwaitResult && s.release(m):
			m.Stage = i
		}
	}
	if m.Stage != None {
		now.latest[m.Role] = index
	}
	return now
}

// signal follows an event on one of the stage's mbarriers.
func (s *state) signal(m *Moment, onFull bool) {
	switch {
	case m.Kind == access.CopyIn:
		if s.status != copying || s.phase != m.Phase {
			s.status, s.fills, s.phase, s.copies = copying, s.fills+1, m.Phase, nil
		}
		s.copies = slices.Concat(s.copies, m.Copies)
	case m.Kind == access.Pass && onFull && s.status == copying && m.Phase > s.phase:
		s.status = full
	case m.Kind == access.Arrive && !onFull && m.Arrivals == 0:
		s.status, s.copies = empty, nil
	}
}

// release ends the wgmmas that a wait covers, and reports whether there were any.
func (s *state) release(m *Moment) bool {
	ends := func(r reader) bool { return r.role == m.Role && r.batch <= m.CommitGroup }
	if !slices.ContainsFunc(s.readers, ends) {
		return false
	}
	if s.readers = slices.DeleteFunc(slices.Clone(s.readers), ends); len(s.readers) == 0 && s.status == inUse {
		s.status = used
	}
	return true
}

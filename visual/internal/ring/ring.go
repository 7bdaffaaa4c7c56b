// Package ring replays a block's TMA copies, mbarriers and wgmmas, and draws them
// as a ring of stages. It finds stages and roles in the events, never in the source.
package ring

import (
	"fmt"
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
	"warpstep/sim/tensor"
	"warpstep/visual/internal/canvas"
)

// None stands for a stage, role or step where there is none.
const None = -1

// Ring is the replay of one block, from its start.
type Ring struct {
	Roles  []Role
	Stages []Stage
	Steps  []Step

	trace  *access.Trace
	byWarp [][]int // the step of each of a warp's events
}

// Role is some warps that do the same things.
type Role struct {
	Name                string
	FirstWarp, LastWarp int
	copies, multiplies  bool
}

// Stage is the shared memory that is filled by the copies of one mbarrier.
type Stage struct {
	full  uint64 // that mbarrier
	empty uint64 // the one that is passed before they start, or 0
	parts []access.SharedRange
}

// Step is one thing that a role does: what its warps, and a run of
// instructions on one line, do alike.
type Step struct {
	access.Event // the last of them
	Role, Stage  int
	Copies       []*access.Event

	events, warps int
	after         snapshot
}

// New replays a trace's events.
func New(trace *access.Trace) *Ring {
	r := &Ring{trace: trace, byWarp: make([][]int, len(trace.Warps))}
	r.findStages()
	r.merge(r.findRoles())
	now := snapshot{make([]state, len(r.Stages)), slices.Repeat([]int{None}, len(r.Roles))}
	for i := range r.Steps {
		now = r.apply(now, i)
		r.Steps[i].after = now
	}
	return r
}

func isCopy(e *access.Event) bool { return e.Kind == access.CopyIn || e.Kind == access.CopyOut }

func (r *Ring) findStages() {
	passed := make([]uint64, len(r.trace.Warps))
	for _, e := range r.trace.Events {
		if e.Kind == access.Pass {
			passed[e.Warp] = e.Barrier
		}
		if e.Kind != access.CopyIn {
			continue
		}
		i := slices.IndexFunc(r.Stages, func(s Stage) bool { return s.full == e.Barrier })
		if i < 0 {
			i, r.Stages = len(r.Stages), append(r.Stages, Stage{full: e.Barrier})
		}
		stage := &r.Stages[i]
		if !slices.Contains(stage.parts, e.Shared[0]) {
			stage.parts = append(stage.parts, e.Shared[0])
		}
		if stage.empty == 0 && r.stageOf(passed[e.Warp]) == None {
			stage.empty = passed[e.Warp]
		}
	}
}

// stageOf finds the stage that an mbarrier guards.
func (r *Ring) stageOf(barrier uint64) int {
	return slices.IndexFunc(r.Stages, func(s Stage) bool { return barrier != 0 && (s.full == barrier || s.empty == barrier) })
}

// holds reports whether any of the stretches starts in the stage.
func (s Stage) holds(stretches []access.SharedRange) bool {
	return slices.ContainsFunc(s.parts, func(part access.SharedRange) bool {
		return slices.ContainsFunc(stretches, func(other access.SharedRange) bool { return other.Addr-part.Addr < uint64(part.Bytes) })
	})
}

func (s Stage) bytes() (total int) {
	for _, part := range s.parts {
		total += part.Bytes
	}
	return total
}

// findRoles gives each warp's role. A warpgroup that multiplies has one, and so do
// the neighbours in any other that all copy, or all do not.
func (r *Ring) findRoles() (roles []int) {
	each := make([]*Role, len(r.trace.Warps))
	for i := range r.trace.Events {
		e := &r.trace.Events[i]
		if each[e.Warp] == nil {
			each[e.Warp] = &Role{FirstWarp: e.Warp, LastWarp: e.Warp}
		}
		own := each[e.Warp]
		own.copies, own.multiplies = own.copies || e.Kind == access.CopyIn, own.multiplies || e.Kind == access.Multiply
	}
	roles = make([]int, len(each))
	for warp, own := range each {
		if own == nil {
			continue
		}
		if n := len(r.Roles) - 1; n >= 0 && r.Roles[n].FirstWarp/tensor.WarpsPerGroup == warp/tensor.WarpsPerGroup &&
			(r.Roles[n].multiplies || r.Roles[n].copies == own.copies) {
			r.Roles[n].LastWarp, r.Roles[n].copies = warp, r.Roles[n].copies || own.copies
		} else {
			r.Roles = append(r.Roles, *own)
		}
		roles[warp] = len(r.Roles) - 1
	}
	r.nameRoles()
	return roles
}

func (r *Ring) nameRoles() {
	alike := map[string][]*Role{}
	for i := range r.Roles {
		switch role := &r.Roles[i]; {
		case role.copies && role.multiplies:
			role.Name = fmt.Sprint("warpgroup ", role.FirstWarp/tensor.WarpsPerGroup)
		case role.copies:
			alike["producer"] = append(alike["producer"], role)
		case role.multiplies:
			alike["consumer"] = append(alike["consumer"], role)
		default:
			role.Name = role.Warps()
		}
	}
	for name, roles := range alike {
		for i, role := range roles {
			if role.Name = name; len(roles) > 1 {
				role.Name += fmt.Sprint(" ", i+1)
			}
		}
	}
}

// Warps names the role's warps: "warps 0–3".
func (r Role) Warps() string {
	if r.FirstWarp == r.LastWarp {
		return fmt.Sprint("warp ", r.FirstWarp)
	}
	return fmt.Sprintf("warps %d–%d", r.FirstWarp, r.LastWarp)
}

// merge joins each event to its warp's last step, or to a later one of its role,
// if that is of the same instruction. A longer recording so starts with the same steps.
func (r *Ring) merge(roles []int) {
	for i := range r.trace.Events {
		e, last := &r.trace.Events[i], None
		if own := r.byWarp[e.Warp]; len(own) > 0 {
			last = own[len(own)-1]
		}
		at := max(last, 0)
		for at < len(r.Steps) && !r.Steps[at].repeats(e, roles[e.Warp]) {
			at++
		}
		if at == len(r.Steps) {
			r.Steps = append(r.Steps, Step{Role: roles[e.Warp]})
		}
		m := &r.Steps[at]
		if m.Event, m.events = *e, m.events+1; at != last {
			m.warps++
		}
		if isCopy(e) {
			m.Copies = append(m.Copies, e)
		}
		r.byWarp[e.Warp] = append(r.byWarp[e.Warp], at)
	}
}

func (m *Step) repeats(e *access.Event, role int) bool {
	return m.Role == role && m.Kind == e.Kind && m.Source.SameLine(e.Source) && m.Barrier == e.Barrier && m.Phase == e.Phase && m.CommitGroup == e.CommitGroup
}

// FirstRefill is the step at which a stage is first refilled, or 0 if it never does.
func (r *Ring) FirstRefill() int {
	return max(slices.IndexFunc(r.Steps, func(m Step) bool { return m.Stage != None && m.after.stages[m.Stage].fills > 1 }), 0)
}

// Concerns reports whether a finding names a line at which there are events.
func (r *Ring) Concerns(f finding.Finding) bool {
	return f.Thread != nil && slices.ContainsFunc(r.Steps, func(m Step) bool {
		return m.Source.SameLine(f.Position) || slices.ContainsFunc(f.Related, func(note finding.Note) bool { return m.Source.SameLine(note.Position) })
	})
}

// Find gives the step of a finding in this block, or else its warp's last one before it.
// That is only sure to be right if the recording reaches the finding.
func (r *Ring) Find(f finding.Finding) (step int, reached bool) {
	own, next := r.byWarp[f.Thread.Thread/access.WarpSize], f.Thread.Event
	switch {
	case len(own) == 0:
		return 0, false
	case next < len(own) && (next == 0 || r.Steps[own[next]].Source.SameLine(f.Position)):
		return own[next], true
	}
	return own[max(min(next, len(own))-1, 0)], next < len(own)
}

// barrierName is as the source has it: "full[2]".
func (r *Ring) barrierName(address uint64) string {
	const mbarrierBytes = 8
	switch a := r.trace.ArrayAt(ptx.Shared, address); {
	case a == nil:
		return "an mbarrier"
	case a.Bytes == mbarrierBytes:
		return a.Name
	default:
		return fmt.Sprintf("%s[%d]", a.Name, (address-a.Base)/mbarrierBytes)
	}
}

// snapshot is how things stand after a step.
type snapshot struct {
	stages []state
	latest []int // each role's last step at a stage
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

var statusStyles = [...]struct {
	name, glyph string
	colour      canvas.Style
}{
	empty: {"empty", "·", canvas.Muted}, copying: {"copying", "░", canvas.MatrixB}, full: {"full", "▒", canvas.Accent},
	inUse: {"in use", "█", canvas.Good}, used: {"used", "▁", canvas.Muted},
}

// apply gives the snapshot after a step, and finds the step's stage.
func (r *Ring) apply(before snapshot, index int) snapshot {
	m, now := &r.Steps[index], snapshot{slices.Clone(before.stages), slices.Clone(before.latest)}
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
func (s *state) signal(m *Step, onFull bool) {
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
func (s *state) release(m *Step) bool {
	ends := func(r reader) bool { return r.role == m.Role && r.batch <= m.CommitGroup }
	if !slices.ContainsFunc(s.readers, ends) {
		return false
	}
	if s.readers = slices.DeleteFunc(slices.Clone(s.readers), ends); len(s.readers) == 0 && s.status == inUse {
		s.status = used
	}
	return true
}

package program

import (
	"fmt"
	"slices"

	"warpstep/kernels/run"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// Report is all that a run of a program found out. It passes if a kernel ran, it has no
// findings and the program exits with 0: only the program knows what its results should be.
type Report struct {
	run.Report
	Launches    []Launch `json:"launches"` // all of them, in order
	ExitStatus  *int     `json:"exit_status,omitempty"`
	Signal      string   `json:"signal,omitempty"`
	NoKernelRan bool     `json:"no_kernel_ran,omitempty"` // nor did cuBLAS

	// BytesToHost is all that the host code got from the device: by copies, in memory
	// that they share, and from printf.
	BytesToHost int `json:"bytes_to_host"`

	Snapshots []*Snapshot `json:"-"` // as Options.Keep asked
}

// Launch is a launch and the line that made it.
type Launch struct {
	run.Launch
	ptx.Position
	// SameAs is the number, from 1, of an earlier launch with the same geometry and
	// counters. Only that one has Lines, Arrays and Advice.
	SameAs int `json:"same_as,omitempty"`
}

// launchKind is all that two launches share if one is the same as the other.
type launchKind struct {
	*kernel
	grid, block      device.Dim3
	sharedBytes      int
	counters         access.Counters
	counted, checked int // blocks
}

// record is what a session has to report.
type record struct {
	launches       []Launch
	firstOfKind    map[launchKind]int
	findings       []finding.Finding
	refused        []refusedCall
	shortFetches   []*allocation
	earlyTimes     []earlyTime
	unwrittenNotes []finding.Note
	notes          []string
	snapshots      []*Snapshot
	bytesToHost    int
	keptBytes      int

	checkedWhole, checkedPartly, unchecked int // launches
	products                               int // by cuBLAS
	stopped, skippedBlocks                 bool
}

// refusedCall is a call that gave an error which a careful program may expect.
type refusedCall struct {
	finding.Finding
	status
	noticed bool
}

// maxFindings is enough: a loop of launches makes the same mistakes again and again.
const maxFindings = 30

func sameMistake(a, b finding.Finding) bool {
	return a.Kind == b.Kind && a.SameLine(b.Position) &&
		(a.Element == nil || b.Element == nil || a.Element.Array == b.Element.Array)
}

func (r *record) add(f finding.Finding) {
	if len(r.findings) < maxFindings && !slices.ContainsFunc(r.findings, func(seen finding.Finding) bool { return sameMistake(seen, f) }) {
		r.findings = append(r.findings, f)
	}
}

func (r *record) note(text string) {
	if !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}

func (r *record) refuse(code status, why finding.Finding) status {
	r.refused = slices.DeleteFunc(r.refused, func(c refusedCall) bool { return sameMistake(c.Finding, why) })
	// Nothing shows whether a program looks at what a call returns, and a launch returns nothing.
	r.refused = append(r.refused, refusedCall{why, code, why.Kind == finding.API})
	return code
}

// noticed is told of each error that the program asks for and gets.
func (r *record) noticed(args []uint64) status {
	for i := range r.refused {
		r.refused[i].noticed = r.refused[i].noticed || r.refused[i].status == status(args[0])
	}
	return success
}

func countedBlocks(result *device.Result) int {
	if result == nil || result.Profile == nil {
		return 0
	}
	return result.Profile.CountedBlocks
}

func (s *session) describe(l launching, simulated, measured *device.Result) {
	kind := launchKind{kernel: l.kernel, grid: l.Grid, block: l.Block, sharedBytes: l.SharedBytes, counted: countedBlocks(measured), checked: countedBlocks(simulated)}
	if kind.counted > 0 {
		kind.counters = measured.Profile.Counters()
	} else if kind.checked > 0 {
		kind.counters = simulated.Profile.Counters()
	}
	switch {
	case simulated == nil && measured == nil: // it was refused
	case simulated == nil:
		s.unchecked++
	case simulated.Stopped:
		s.stopped = true
		s.unchecked++
	case kind.checked == l.Grid.Count():
		s.checkedWhole++
	default:
		s.checkedPartly++
	}
	described := Launch{Position: s.here(), SameAs: s.firstOfKind[kind]}
	if described.SameAs > 0 {
		described.Launch = s.launches[described.SameAs-1].Launch
		described.Lines, described.Arrays, described.Advice = nil, nil, nil
	} else {
		described.Launch, s.firstOfKind[kind] = run.Describe(s.properties, l.planned(), l.registers(), simulated, measured), l.number
		described.Kernel = l.name
	}
	s.launches = append(s.launches, described)
}

func (s *session) conclude(end ending) *Report {
	t := s.program.Target
	r := &Report{Report: run.Report{Target: t, Name: t.Name, Compiler: t.Compiler, Device: run.Sim, Checked: s.coverage()}}
	if !s.properties.Simulated {
		r.Device, r.Card = run.GPU, s.properties.Name
	}
	r.Launches, r.Snapshots, r.BytesToHost = append([]Launch{}, s.launches...), s.snapshots, s.bytesToHost
	switch {
	case s.halted:
		r.Verified = "the program was stopped at a launch"
	case end.signal != "":
		r.Signal, r.Verified = end.signal, "the program was ended by "+end.signal
	default:
		r.ExitStatus, r.Verified = &end.status, fmt.Sprintf("the program exited with status %d", end.status)
	}
	endedWell := r.ExitStatus != nil && end.status == 0
	s.closingFindings(r.Signal, endedWell)
	s.closingNotes()
	r.Findings, r.Notes, r.Sampled = append([]finding.Finding{}, s.findings...), s.notes, s.options.Sample
	s.program.ReadSourcesOf(r.Findings)
	r.NoKernelRan = s.checkedWhole+s.checkedPartly+s.unchecked+s.products == 0
	r.Judge(endedWell)
	return r
}

// Judge gives the verdict, once all else is filled in. With no kernel nothing was checked,
// and a status other than 0 most often comes with the program's message on its usage.
func (r *Report) Judge(endedWell bool) {
	r.Conclude(endedWell && !r.NoKernelRan)
	if r.Verdict == run.Unknown && !r.Unsupported() && !r.Sampled && !r.NoKernelRan && r.ExitStatus != nil && *r.ExitStatus != 0 {
		r.Verdict = run.Fail
	}
}

// closingFindings adds a refused call unless the program dealt with it.
func (s *session) closingFindings(signal string, endedWell bool) {
	s.judgeFetches()
	for _, early := range s.earlyTimes {
		s.add(early.Finding)
	}
	for _, c := range s.refused {
		switch {
		case c.Kind == finding.Launch && !c.noticed:
			c.Message += " The program never checked for the error."
			c.Fix += " After each launch, check cudaGetLastError()."
			s.add(c.Finding)
		case c.Kind == finding.Unsupported || !endedWell || len(s.findings) > 0:
			s.add(c.Finding)
		default:
			s.note(fmt.Sprintf("Line %d: %s The program went on.", c.Line, c.Message))
		}
	}
	// After a sample, it may be the missing results that the program could not bear.
	if fromOutside := signal == "SIGINT" || signal == "SIGPIPE"; signal != "" && !fromOutside && !s.skippedBlocks {
		s.add(s.crash(signal))
	}
}

func (s *session) closingNotes() {
	for _, n := range s.unwrittenNotes {
		if n.Text != "" {
			s.note(n.Text)
		}
	}
	if len(s.launches) == 0 || s.halted {
		return
	}
	if len(s.output) > 0 && s.fault == success {
		s.note(fmt.Sprintf("Nothing waited for the launch on line %d before the end. What a kernel prints appears "+
			"only at a wait, such as cudaDeviceSynchronize().", s.launches[len(s.launches)-1].Line))
	}
	if s.skippedBlocks {
		s.note("Most blocks were left out, so what the program printed is not its result.")
	}
	if s.properties.Simulated {
		s.note("Any times that the program printed are the simulator's, not GPU times.")
	} else {
		s.note("Times between CUDA events add up kernels and copies as measured, one after another. The host's own clocks also count warpstep's checks.")
	}
}

func (s *session) coverage() string {
	total := s.checkedWhole + s.checkedPartly + s.unchecked
	if s.stopped && s.properties.Simulated {
		return "in the simulator, until a launch was stopped"
	}
	switch total {
	case 0:
		return "no kernel ran"
	case s.checkedWhole:
		return "every block of every launch, in the simulator"
	case s.checkedPartly:
		return "the first, last and edge blocks of each launch, in the simulator"
	}
	return fmt.Sprintf("in the simulator, of %s launches: %s whole, %s by their first, last and edge blocks, and %s not at all",
		finding.Count(total), finding.Count(s.checkedWhole), finding.Count(s.checkedPartly), finding.Count(s.unchecked))
}

package program

import (
	"fmt"
	"slices"

	"warpstep/kernels/launch"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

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
	launches       []launch.Launch
	firstOfKind    map[launchKind]int
	findings       []finding.Finding
	refused        []refusedCall
	shortFetches   []*allocation
	earlyTimes     []earlyTime
	unwrittenNotes []finding.Note
	notes          []string
	bytesToHost    int
	keptBytes      int

	coverage      launch.Coverage
	products      int // by cuBLAS
	skippedBlocks bool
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

func (s *session) describe(l launching, r launch.Result) {
	simulated, measured := r.Simulated, r.Measured
	kind := launchKind{kernel: l.kernel, grid: l.Grid, block: l.Block, sharedBytes: l.SharedBytes, counted: countedBlocks(measured), checked: countedBlocks(simulated)}
	if kind.counted > 0 {
		kind.counters = measured.Profile.Counters()
	} else if kind.checked > 0 {
		kind.counters = simulated.Profile.Counters()
	}
	described := launch.Launch{SameAs: s.firstOfKind[kind]}
	if same := described.SameAs; same > 0 {
		described = s.launches[same-1]
		described.SameAs, described.Lines, described.Arrays, described.Advice = same, nil, nil, nil
	} else {
		described, s.firstOfKind[kind] = r.Describe(s.properties, l.Launch, l.registers()), l.number
	}
	described.Kernel, described.Position = l.name, new(s.here())
	s.launches = append(s.launches, described)
}

func (s *session) conclude(end ending) *launch.Report {
	r := launch.NewReport(s.program.Target, s.properties)
	r.Program = &launch.Program{BytesToHost: s.bytesToHost, NoKernelRan: s.coverage.Launches()+s.products == 0}
	r.Launches, r.Checked, r.Unchecked = append(r.Launches, s.launches...), s.coverage.String(), s.coverage.Missed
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
	if s.options.Given != nil {
		s.judgeOperands(r)
		endedWell = endedWell && r.Right()
	}
	s.program.ReadSourcesOf(r.Findings)
	r.Conclude(endedWell)
	return r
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
	if s.options.Given != nil { // its times are nobody's concern
		return
	}
	if s.properties.Simulated {
		s.note("Any times that the program printed are the simulator's, not GPU times.")
	} else {
		s.note("Times between CUDA events add up kernels and copies as measured, one after another. The host's own clocks also count warpstep's checks.")
	}
}

package program

import (
	"fmt"
	"slices"

	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// pitched is the layout of an allocation from cudaMallocPitch whose rows are padded.
// A program may ignore the pitch, if it always does. To use both layouts is a mistake.
type pitched struct {
	pitch, rowBytes, rows int
	padded, packed        *finding.Note // a use of each layout
}

// inPadding reports whether a range of offsets lies between two rows.
func (p *pitched) inPadding(r device.Range) bool {
	return p != nil && r.Low%p.pitch >= p.rowBytes && r.High <= r.Low-r.Low%p.pitch+p.pitch
}

func (s *session) noteRegionLayout(r region, by string) {
	if r.allocation != nil && r.pitched != nil {
		s.noteLayout(r.allocation, by, r.addresses().moved(-int(r.base)))
	}
}

// noteLayout looks at the offsets that a copy, a memset or a kernel touches.
func (s *session) noteLayout(a *allocation, by string, touched ranges) {
	p := a.pitched
	if p == nil || a.explained || len(touched) == 0 {
		return
	}
	spansPadding := slices.ContainsFunc(touched, func(r device.Range) bool { return r.Low/p.pitch != r.High/p.pitch })
	withinRows := !slices.ContainsFunc(touched, func(r device.Range) bool { return r.Low%p.pitch+r.High-r.Low > p.rowBytes })
	// A stencil leaves out the first and last rows.
	switch packedBytes, end := p.rowBytes*p.rows, touched.end(); {
	case withinRows && end-touched[0].Low > p.pitch:
		p.padded = &finding.Note{Position: s.here(), Text: by + " uses the pitch"}
	case (spansPadding || end == packedBytes) && touched[0].Low < 2*p.rowBytes && packedBytes-2*p.rowBytes < end && end <= packedBytes:
		p.packed = &finding.Note{Position: s.here(), Text: by}
	}
	if p.padded != nil && p.packed != nil {
		s.add(p.blame(a, finding.API, p.packed.Position, fmt.Sprintf("%s takes them to be %s bytes apart", p.packed.Text, finding.Count(p.rowBytes)), *p.padded))
	}
}

// overrunBy reports whether a kernel reaches where the last row would be, if the pitch counted elements.
func (p *pitched) overrunBy(reach, elementBytes int) bool {
	if p == nil || elementBytes < 2 {
		return false
	}
	row := reach / (p.pitch * elementBytes)
	return p.rows-2 <= row && row < p.rows && reach%(p.pitch*elementBytes) <= p.rowBytes
}

func (p *pitched) blame(a *allocation, kind finding.Kind, at ptx.Position, but string, related finding.Note) finding.Finding {
	a.explained = true
	return finding.Finding{
		Kind: kind, Position: at, Related: append(a.history(), related),
		Message: fmt.Sprintf("The rows of %s are pitch bytes apart, %s, since cudaMallocPitch on line %d pads them. But %s.",
			a.name, finding.Count(p.pitch), a.made.Line, but),
		Fix: "In a kernel, find row y at (T *)((char *)array + y * pitch). On the host, give that pitch to cudaMemcpy2D or cudaMemset2D.",
	}
}

package program

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// A size that is too small shows far from the call that was given it: as a kernel's
// overrun, or as data that never arrive. This file leads such a finding back to the call.

// size is the bytes that a call was given.
type size struct {
	of    string // "allocation", "copy" or "memset"
	at    ptx.Position
	bytes int
	room  int // of a copy's array on the host, or 0 if that is not known
}

func (a *allocation) size() size { return size{of: "allocation", at: a.made, bytes: a.bytes} }

const (
	sizesAreBytes = "Sizes are in bytes: give count * sizeof(element), in the allocation and in each copy or memset."
	sizeOverflows = "Compute it in size_t from the first factor on, as in (size_t)rows * columns * sizeof(float)."
)

// slip is why a size is too small for count elements. It is zero if nothing explains that.
type slip struct {
	size
	count, elementBytes int
	cause, fix          string
	spelled             bool // the source shows it too, so it is no coincidence of numbers
}

func (p slip) needed() int { return p.count * p.elementBytes }

// certain reports whether no right program would give the size.
func (p slip) certain() bool { return p.spelled || p.bytes%p.elementBytes != 0 }

// findSlip tries the counts of elements that the program may have meant.
func (s *session) findSlip(z size, a *allocation, counts ...int) slip {
	element, sp := a.elementBytes(), s.spell(z, a)
	for _, count := range counts {
		p := slip{size: z, count: count, elementBytes: element, fix: sizesAreBytes}
		switch needed := p.needed(); {
		case needed <= z.bytes:
			continue
		case needed > math.MaxInt32 && (z.bytes == int(uint32(needed)) || z.bytes == int(uint32(count))*element):
			p.cause, p.fix = "The size has overflowed 32 bits.", sizeOverflows
		case sp.ofVector && z.bytes == vectorBytes && z.bytes != z.room:
			p.cause, p.spelled = sp.ofPointer+" is the size of the vector object, not of its elements.", true
		case sp.ofPointer != "" && (z.bytes == pointerBytes || z.bytes == count*pointerBytes) && z.bytes != z.room:
			p.cause, p.spelled = sp.ofPointer+" is the size of a pointer, not of what it points to.", true
		case sp.elementBytes == element || sp.hasSizeof && sp.elementBytes == 0 || z.bytes == z.room:
			continue
		case z.bytes == count && !sp.hasSizeof:
			p.cause = "That size counts elements, not bytes."
		case z.bytes == count*sp.elementBytes:
			p.cause = fmt.Sprintf("That size allows %d bytes for each element, which is the wrong element type.", sp.elementBytes)
			p.fix = "Give sizeof the type that the pointer points to, as in count * sizeof(*p), and use that type on both sides."
		default:
			continue
		}
		return p
	}
	return slip{}
}

func (p slip) describe(a *allocation) string {
	did := fmt.Sprintf("The %s covers only %s of the %s bytes of %s", p.of, finding.Count(p.bytes), finding.Count(a.bytes), a.name)
	if p.of == "allocation" {
		did = fmt.Sprintf("The allocation gives %s only %s bytes", a.name, finding.Count(p.bytes))
	}
	return fmt.Sprintf("%s, but its %s elements of %d bytes need %s. %s", did, finding.Count(p.count), p.elementBytes, finding.Count(p.needed()), p.cause)
}

// blame moves a finding to the call. Later ones about the array would only repeat it.
func (p slip) blame(a *allocation, effect finding.Finding) finding.Finding {
	a.explained = true
	effect.Related = slices.Insert(effect.Related, 0, finding.Note{Position: effect.Position, Text: effect.Message})
	effect.Position, effect.Message, effect.Fix = p.at, p.describe(a), p.fix
	return effect
}

// counts are the sizes that a launch's arguments suggest: its integers, and their products.
func (l launching) counts() []int {
	sides := slices.DeleteFunc(l.wholeNumbers(), func(n int) bool { return n < 2 })
	counts := slices.Clone(sides)
	for i, x := range sides {
		for j, y := range sides[i:] {
			counts = append(counts, x*y)
			for _, z := range sides[i+j:] {
				if x*y < math.MaxInt32 {
					counts = append(counts, x*y*z)
				}
			}
		}
	}
	return counts
}

// smallAllocation explains a kernel's overrun, which reaches so many bytes from the array's start.
// An array that fits an argument, or the host's array, is more likely overrun for want of a guard.
func (s *session) smallAllocation(l launching, a *allocation, reach int) slip {
	if a.made.Line == 0 || a.elementBytes() == 0 {
		return slip{}
	}
	used, counts := (reach+a.elementBytes()-1)/a.elementBytes(), l.counts()
	switch {
	case slices.Contains(counts, used):
		counts = []int{used}
	case slices.Contains(counts, a.bytes/a.elementBytes()):
		counts = nil
	case a.hostRoom != a.bytes:
		// The kernel must reach most of what is said to be needed, unless that is past what an int holds.
		counts = append(slices.DeleteFunc(counts, func(count int) bool { return count > 2*used && count*a.elementBytes() <= math.MaxInt32 }), used, a.hostRoom/a.elementBytes())
	}
	return s.findSlip(a.size(), a, counts...)
}

// noteFill follows the host's writes to an allocation. It remembers one that covers only the start.
func (s *session) noteFill(to region, of string, room int) {
	a := to.allocation
	if a == nil {
		return
	}
	if a.prefix = nil; to.rows == 1 && to.offset() == 0 && int(to.bytes) < a.bytes {
		a.prefix = &size{of, s.here(), int(to.bytes), room}
	}
}

// shortFill explains why a launch reads past what the host has written.
func (s *session) shortFill(l launching, a *allocation, readEnd int) slip {
	element := a.elementBytes()
	if element == 0 {
		return slip{}
	}
	counts := append([]int{readEnd / element, a.bytes / element, a.prefix.room / element}, l.counts()...)
	return s.findSlip(*a.prefix, a, slices.DeleteFunc(counts, func(count int) bool { return count*element > a.bytes })...)
}

// doubtsFill reports whether the last fill's size is spelled so that it may be a slip.
func (s *session) doubtsFill(a *allocation) bool {
	if a.prefix == nil || a.explained {
		return false
	}
	sp := s.spell(*a.prefix, a)
	return sp == spelling{} || sp.ofPointer != "" || sp.elementBytes > 0 && sp.elementBytes < a.elementBytes()
}

// checkFill is for the rest of an array that holds zeros or older values, so that a
// kernel which reads it has no finding of its own. The program may mean that.
func (s *session) checkFill(l launching, a *allocation, footprint device.Footprint) {
	readEnd := max(ranges(footprint[access.Load]).end(), ranges(footprint[access.Atomic]).end())
	if !s.doubtsFill(a) || readEnd <= a.prefix.bytes {
		return
	}
	switch p := s.shortFill(l, a, readEnd); {
	case p.cause == "":
	case p.certain() || a.kind == variable && p.room == p.needed():
		s.add(p.blame(a, finding.Finding{Kind: finding.Uninitialized, Position: s.here(), Message: l.name + " reads the rest"}))
	default:
		s.note(fmt.Sprintf("Line %d: %s %s reads the rest. Is that meant?", p.at.Line, p.describe(a), l.name))
	}
}

// shortFetch is a copy to the host that seems too small. It is judged at the end, since
// it is none if the program fetches other parts of the array too.
type shortFetch struct {
	slip
	usedAt ptx.Position // where the host reads what did not come
}

func (s *session) noteFetch(to, from region, room int) {
	a := from.allocation
	if a.fetch != nil && from.offset() == 0 && int(from.bytes) == a.fetch.bytes {
		return
	}
	first := !a.fetched
	if a.fetched, a.fetch = true, nil; !first || from.rows > 1 || from.offset() != 0 || a.elementBytes() == 0 {
		return
	}
	p := s.findSlip(size{"copy", s.here(), int(from.bytes), room}, a, a.bytes/a.elementBytes(), min(room, a.bytes)/a.elementBytes())
	if p.cause == "" || p.bytes == p.elementBytes && !p.spelled { // one element is often all that is wanted
		return
	}
	fetch := &shortFetch{slip: p}
	a.fetch, s.shortFetches = fetch, append(s.shortFetches, a)
	if room >= p.needed() {
		rest := device.Range{Low: int(to.address) + p.bytes, High: int(to.address) + p.needed()}
		s.watchGap(&gap{addresses: ranges{rest}, contents: s.host.read(uint64(rest.Low), rest.High-rest.Low), used: func(int) { fetch.usedAt = s.here() }})
	}
}

func (s *session) judgeFetches() {
	for _, a := range s.shortFetches {
		switch f := a.fetch; {
		case f == nil || a.explained:
		case f.usedAt.Line > 0:
			s.add(f.blame(a, finding.Finding{Kind: finding.Uninitialized, Position: f.usedAt, Message: "the host reads the rest"}))
		case f.bytes%f.elementBytes != 0:
			s.add(finding.Finding{Kind: finding.API, Position: f.at, Message: f.describe(a), Fix: f.fix})
		default:
			s.note(fmt.Sprintf("Line %d: %s Is that meant? %s", f.at.Line, f.describe(a), f.fix))
		}
	}
}

// negativeSize words one that was below zero before it became a size_t.
func negativeSize(of string, bytes uint64) (message, fix string) {
	return fmt.Sprintf("The size of the %s is negative, %s, as it is when a product of ints overflows.", of, finding.Count(int64(bytes))), sizeOverflows
}

// elementBytes is the size of the type through which the host copies the array or,
// failing that, of the narrowest access that kernels make to it. It is 0 if unknown.
func (a *allocation) elementBytes() int {
	if a.typeBytes > 1 {
		return a.typeBytes
	}
	return cmp.Or(a.accessBytes, a.typeBytes)
}

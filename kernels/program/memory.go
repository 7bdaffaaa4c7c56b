package program

import (
	"fmt"
	"slices"
	"sort"

	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// memoryKind says who can reach an allocation. The first three are numbered as
// in runtime/memory.cpp.
type memoryKind uint64

const (
	deviceMemory memoryKind = iota
	managed
	pinned
	registered // the program's own memory, pinned afterwards
	variable   // __device__ or __constant__
	managedVariable
)

// allocation is memory that CUDA knows of.
type allocation struct {
	name  string
	kind  memoryKind
	base  uint64 // as the program knows it
	bytes int
	gap   uint64 // an address this near on either side can only be meant for it

	at        device.Ptr // on the device; 0 for pinned memory that no kernel has been given
	block     device.Ptr // what to free there
	checkedAt device.Ptr // in the simulator beside a GPU

	// agreed is what the host and the device both held, when they were last
	// brought together. It is nil unless they share the memory.
	agreed []byte

	made, freed ptx.Position
	given       bool // it is one of a problem's arrays, which outlive the program
	used        bool // a copy or a kernel has touched it
	columns     int  // in a snapshot, the length of its rows
	standsIn    bool // it holds whatever a sampled launch left

	// These are evidence of why it is overrun, or not all written.
	typeBytes, accessBytes int // see elementBytes
	hostRoom               int // of the host's array in the last copy, or 0
	pitched                *pitched
	prefix                 *size // the host's last write, if that covered only the start
	writer                 *writer
	fetch                  *shortFetch
	fetched                bool // the host has copied from it
	explained              bool // a finding has named the cause
}

func (a *allocation) onHost() bool { return a.kind != deviceMemory && a.kind != variable }

func (a *allocation) isFreed() bool { return a.freed.File != "" }

func (a *allocation) holds(address uint64, bytes uint64) bool {
	return bytes <= uint64(a.bytes) && address-a.base <= uint64(a.bytes)-bytes
}

// element names the one at an offset, or else the byte.
func (a *allocation) element(offset int) string {
	if a.elementBytes() == 0 {
		return fmt.Sprintf("byte %s of %s", finding.Count(offset), a.name)
	}
	return fmt.Sprintf("%s[%d]", a.name, offset/a.elementBytes())
}

// describe names some addresses by their first element.
func (a *allocation) describe(r device.Range) string { return a.element(r.Low - int(a.base)) }

// history points at the lines that made and freed it. It may be nil.
func (a *allocation) history() (notes []finding.Note) {
	if a != nil && a.made.Line > 0 {
		notes = append(notes, finding.Note{Position: a.made, Text: fmt.Sprintf("%s is given %s bytes", a.name, finding.Count(a.bytes))})
	}
	if a != nil && a.freed.Line > 0 {
		notes = append(notes, finding.Note{Position: a.freed, Text: a.name + " is freed"})
	}
	return notes
}

// rememberedFrees is how many freed allocations are kept, to name a use after free.
const rememberedFrees = 256

// memory is the allocations, in rising order.
type memory struct {
	all    []*allocation
	freed  []*allocation // oldest first
	shared []*allocation // those that both sides may write
	unseen bool          // a kernel may have written to those since the host last waited

	named     map[string]*allocation // the live ones
	usedBytes int
}

func (m *memory) after(address uint64) int {
	return sort.Search(len(m.all), func(i int) bool { return m.all[i].base > address })
}

// near finds the allocation, live or freed, that an address is in or is meant for.
func (m *memory) near(address uint64) *allocation {
	i := m.after(address)
	if i > 0 && address-m.all[i-1].base < uint64(m.all[i-1].bytes)+m.all[i-1].gap {
		return m.all[i-1]
	}
	if i < len(m.all) && m.all[i].base-address <= m.all[i].gap {
		return m.all[i]
	}
	return nil
}

func (m *memory) insert(a *allocation) {
	// A GPU hands out freed addresses again.
	for i := m.after(a.base+uint64(a.bytes)+a.gap) - 1; i >= 0 && m.all[i].isFreed() && m.all[i].base+uint64(m.all[i].bytes)+m.all[i].gap > a.base; i-- {
		m.all = slices.Delete(m.all, i, i+1)
	}
	m.all = slices.Insert(m.all, m.after(a.base), a)
	m.named[a.name] = a
}

// unusedName tells apart the allocations that a helper or a loop makes from one line.
func (m *memory) unusedName(name string) string {
	if m.named[name] == nil {
		return name
	}
	numbered := func(n int) string { return fmt.Sprintf("%s#%d", name, n+2) }
	n := sort.Search(len(m.named), func(n int) bool { return m.named[numbered(n)] == nil })
	return numbered(n)
}

func (m *memory) forget(a *allocation) {
	if i := m.after(a.base) - 1; i >= 0 && m.all[i] == a {
		m.all = slices.Delete(m.all, i, i+1)
	}
}

func (m *memory) live() []*allocation {
	return slices.DeleteFunc(slices.Clone(m.all), (*allocation).isFreed)
}

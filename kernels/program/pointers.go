package program

import (
	"cmp"
	"encoding/binary"
	"iter"
	"maps"
	"slices"
	"strings"

	"warpstep/kernels/problem"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// pointers yields each word of the data that points into an allocation, or near one.
func (m *memory) pointers(data []byte) iter.Seq2[[]byte, *allocation] {
	return func(yield func([]byte, *allocation) bool) {
		if len(m.all) == 0 {
			return
		}
		first, last := m.all[0], m.all[len(m.all)-1]
		lowest, highest := first.base-first.gap, last.base+uint64(last.bytes)+last.gap
		for ; len(data) >= 8; data = data[8:] {
			if word := binary.LittleEndian.Uint64(data); lowest <= word && word <= highest {
				if a := m.near(word); a != nil && !yield(data[:8], a) {
					return
				}
			}
		}
	}
}

// pointedTo lists the live allocations that the data point into.
func (m *memory) pointedTo(data ...[]byte) (found []*allocation) {
	for _, part := range data {
		for _, a := range m.pointers(part) {
			if !a.isFreed() {
				found = append(found, a)
			}
		}
	}
	return found
}

// relocate makes the data's pointers those of another home of the same memory.
func (m *memory) relocate(data []byte, home func(*allocation) device.Ptr) {
	for word, a := range m.pointers(data) {
		if at := home(a); at != 0 && !a.isFreed() {
			binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)-a.base+uint64(at))
		}
	}
}

// on is the launch as a device must be given it.
func (m *memory) on(l launching, home func(*allocation) device.Ptr) device.Launch {
	l.Args = slices.Clone(l.Args)
	for i, arg := range l.Args {
		l.Args[i] = slices.Clone(arg)
		m.relocate(l.Args[i], home)
	}
	for _, a := range l.recorded {
		l.Footprints = append(l.Footprints, home(a))
	}
	return l.Launch
}

// pointer is what a kernel's argument holds, if it is a pointer.
func (l launching) pointer(arg problem.Arg) (address uint64, ok bool) {
	word := l.Args[arg.Param][arg.OffsetBytes:]
	if arg.Role != problem.Other || len(word) < 8 {
		return 0, false
	}
	return binary.LittleEndian.Uint64(word), true
}

// aliases holds what a kernel calls the allocations that it is given, by their
// own names. It leaves out one that it has two names for, or that shares a name.
type aliases map[string]string

func (m *memory) aliasesIn(l launching) aliases {
	names, ownUses, aliasUses := aliases{}, map[string]int{}, map[string]int{}
	for _, arg := range l.args {
		if address, ok := l.pointer(arg); ok && m.near(address) != nil && !strings.Contains(arg.Name, " ") {
			own := m.near(address).name
			names[own] = arg.Name
			ownUses[own]++
			aliasUses[arg.Name]++
		}
	}
	maps.DeleteFunc(names, func(own, alias string) bool { return ownUses[own] > 1 || aliasUses[alias] > 1 })
	return names
}

func (a aliases) of(name string) string { return cmp.Or(a[name], name) }

// rename makes counts speak of arrays as the kernel's lines do.
func (a aliases) rename(result *device.Result) {
	if result == nil || result.Profile == nil {
		return
	}
	for i := range result.Profile.Tallies {
		if tally := &result.Profile.Tallies[i]; tally.Space == ptx.Global {
			tally.Array = a.of(tally.Array)
		}
	}
}

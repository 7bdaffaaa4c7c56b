package sim

import (
	"math"
	"sort"

	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// The top bits of a generic address say what it points to. No host pointer has
// any of them set.
const (
	tagShift    = 60
	globalTag   = 1 << tagShift
	sharedTag   = 2 << tagShift
	localTag    = 3 << tagShift
	functionTag = 4 << tagShift
	tagMask     = 15 << tagShift
)

// Every array sits in the middle of a range of addresses that is far larger
// than itself. An index that is out of bounds therefore never lands in another
// array, and still tells which array was meant.
const (
	globalShift = 36
	maxArrays   = 1 << (tagShift - globalShift)

	// Shared addresses must fit in 32 bits. The low bits are the true offset in
	// the block's memory, so that banks are as on a GPU.
	sharedShift     = 24
	maxSharedArrays = 1<<(32-sharedShift) - 2
)

func globalBase(number int) uint64 {
	return globalTag | uint64(number)<<globalShift | 1<<(globalShift-1)
}

func globalNumber(address uint64) uint64 { return (address - globalTag) >> globalShift }

func sharedBase(number, offset int) uint64 { return uint64((number+1)<<sharedShift + offset) }

func (d *Device) arrayNear(address uint64) *array {
	if number := globalNumber(address); number < uint64(len(d.arrays)) {
		return d.arrays[number]
	}
	var nearest *array
	distance, after := uint64(device.HostGuardBytes), d.mappedAfter(address)
	if after < len(d.mapped) && d.mapped[after].Base-address < distance+overflowReach(d.mapped[after]) {
		nearest, distance = d.mapped[after], min(distance, d.mapped[after].Base-address)
	}
	if after > 0 && address-d.mapped[after-1].Base < uint64(d.mapped[after-1].Bytes)+distance {
		nearest = d.mapped[after-1]
	}
	return nearest
}

// overflowReach is how far before an array an index can point that has overflowed an int.
func overflowReach(a *array) uint64 { return uint64(a.Bytes) * arith.Bit(a.Bytes > math.MaxInt32) }

// mappedAfter is the index of the first mapped array that starts after the address.
func (d *Device) mappedAfter(address uint64) int {
	return sort.Search(len(d.mapped), func(i int) bool { return d.mapped[i].Base > address })
}

// resolve finds the array that a lane's address is meant for, or nil, and gives
// the address as that array counts it.
func (w *warp) resolve(space ptx.Space, address uint64, lane int) (*array, uint64) {
	switch tag := address & tagMask; {
	case space == ptx.Shared || space == ptx.Generic && tag == sharedTag:
		address = uint64(uint32(address))
		if number := (address+1<<(sharedShift-1))>>sharedShift - 1; number < uint64(len(w.block.arrays)) {
			return &w.block.arrays[number], address
		}
		return nil, address
	case inStack(space, address):
		return w.localArray(address, lane)
	}
	return w.block.launch.device.arrayNear(address), address
}

// spaceOf says what a generic address points into.
func (d *Device) spaceOf(address uint64) ptx.Space {
	switch a := d.arrayNear(address); {
	case a != nil:
		return a.Space
	case address&tagMask == sharedTag:
		return ptx.Shared
	case address&tagMask == localTag:
		return ptx.Local
	}
	return ptx.Global
}

package check

import (
	"fmt"

	"warpstep/sim/access"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// Instruction is a memory instruction as the PTX has it, before any merging.
type Instruction struct {
	Index        int // among those of its kernel
	Source       ptx.Position
	Op           access.Op
	Width        int
	ElementBytes int
	Loop         Loop // the innermost flawed one around it, if any

	MayRepeat bool // it is in a loop, or in a function that is called
	Hoisted   bool // it stands for a speculative load, in the lanes that keep its value
	Unit      Unit
	Sync

	// Code and Function are where it stands, for finding the cause of a race.
	Code     *ptx.Instruction
	Function *ptx.Function
}

// Event is one thread's access, at one address.
type Event struct {
	*Instruction
	Thread  finding.Thread
	Address uint64
	Array   *access.Array // in or near which it lies; nil for none
}

func (e *Event) offset() int64 { return int64(e.Address - e.Array.Base) }

func (in *Instruction) verb() string {
	return [...]string{access.Load: "reads", access.Store: "writes", access.Atomic: "atomically updates"}[in.Op]
}

func (in *Instruction) noun() string {
	if in.Unit != Synchronous {
		return [...]string{CpAsync: "the asynchronous copy", TMA: "the TMA copy", Wgmma: "the wgmma"}[in.Unit]
	}
	return [...]string{access.Load: "the load", access.Store: "the store", access.Atomic: "the atomic"}[in.Op]
}

func (e *Event) elementBytes() int64 {
	if e.Array.ElementBytes > 0 {
		return int64(e.Array.ElementBytes)
	}
	return int64(e.ElementBytes)
}

// element names what the access starts at: "C[130] (row 2, column 2)".
func (e *Event) element() string {
	index := e.index()
	switch columns := int64(e.Array.Columns); {
	case columns > 0:
		row := floorDivide(index, columns)
		return fmt.Sprintf("%s[%d] (row %d, column %d)", e.Array.Name, index, row, index-row*columns)
	case e.Array.Space == ptx.Local && e.Array.Name != LocalArray:
		return "an element of " + e.Array.Name
	case e.offset() < 0:
		return fmt.Sprintf("element %d of %s", index, e.Array.Name)
	}
	return fmt.Sprintf("element %d of %s (bytes %d to %d)", index, e.Array.Name, e.offset(), e.offset()+int64(e.Width)-1)
}

func floorDivide(a, b int64) int64 { return (a - (a%b+b)%b) / b }

// lineName names a position as seen from a finding at another.
func lineName(at, from ptx.Position) string {
	name := finding.LineName(at, from.File)
	if call := at.Outermost(); at.SameLine(from) && call != from.Outermost() {
		name += " (called from " + finding.LineName(call, from.File) + ")"
	}
	return name
}

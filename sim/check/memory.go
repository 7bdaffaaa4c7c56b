package check

import (
	"fmt"
	"slices"

	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// OutOfBounds reports an access that is not wholly inside an array.
func (r *Report) OutOfBounds(e Event) {
	key := instance{kind: finding.OutOfBounds, in: e.Instruction}
	if e.Array != nil {
		key.array = e.Array.Name
	}
	if !r.isNew(key) {
		return
	}
	f := about(finding.OutOfBounds, &e)
	f.Message = fmt.Sprintf("Thread %s %s ", r.who(e.Thread), e.verb())
	switch {
	case e.Array == nil && e.Address < 1<<20:
		f.Message += fmt.Sprintf("address %#x, through a null pointer.", e.Address)
		f.Fix = "Allocate the array with cudaMalloc before the launch, and pass that pointer."
	case e.Array == nil:
		f.Message += fmt.Sprintf("address %#x, which is in no live allocation of the device.", e.Address)
		f.Fix = "Check that the pointer came from cudaMalloc and was not freed, and that the index does not overflow."
	case e.Array.Space == ptx.Local:
		f.Message += "outside " + e.Array.Name + "."
		f.Fix = "Keep the index below the array's declared length."
	case e.Array.Space == ptx.Const && e.Array.Holds(ptx.Const, e.Address):
		f.Message += e.element() + ", which kernels may only read."
		f.Fix = "Write to a __device__ array or to memory from cudaMalloc instead."
	default:
		f.Message += e.element() + ", " + e.overrun() + "."
		f.Fix = e.boundsFix()
	}
	r.add(f)
}

func (e *Event) overrun() string {
	elements := int64(e.Array.Bytes) / e.elementBytes()
	size := finding.Count(elements) + " elements"
	if columns := int64(e.Array.Columns); columns > 0 {
		size += fmt.Sprintf(" (%d×%d)", elements/columns, columns)
	}
	switch {
	case e.offset() < 0:
		return "before the start of " + e.Array.Name
	case e.offset() < int64(e.Array.Bytes):
		return fmt.Sprintf("and its %d bytes run past the end of %s, which has %s", e.Width, e.Array.Name, size)
	}
	return fmt.Sprintf("past the end of %s, which has %s", e.Array.Name, size)
}

func (e *Event) boundsFix() string {
	switch {
	case e.Array.Space != ptx.Shared:
		return "Guard the access, so that each index is within its side of the array, and check the stride."
	case e.Array.Bytes == 0:
		return "Give the launch its dynamic shared memory, in bytes: shared(...) in the launch comment, or --shared; in a program, the third number in <<<...>>>."
	}
	return "Make the array, or the launch's dynamic shared bytes, fit the block. On a GPU this lands in a neighbouring array."
}

// Misaligned reports an access whose address is no multiple of its width.
func (r *Report) Misaligned(e Event) {
	if !r.isNew(instance{kind: finding.Misaligned, in: e.Instruction}) {
		return
	}
	f := about(finding.Misaligned, &e)
	f.Message = fmt.Sprintf("Thread %s %s %d bytes at address %#x, which is %s + %d bytes. That is %d past a multiple of %d, and %s needs %d-byte alignment.",
		r.who(e.Thread), e.verb(), e.Width, e.Address, e.Array.Name, e.offset(), e.Address%uint64(e.Width), e.Width, e.noun(), e.Width)
	f.Fix = fmt.Sprintf("Move %d bytes at once only where every row starts on a multiple of %[1]d, and single elements otherwise.", e.Width)
	if e.Array.Space == ptx.Shared {
		f.Fix = fmt.Sprintf("Declare %s with __align__(%d), and keep its rows, padding included, multiples of %[2]d bytes.", e.Array.Name, e.Width)
	}
	r.add(f)
}

// Unwritten is where a value that nothing wrote came from.
type Unwritten struct {
	Load *Event // nil for a variable that was never set
	// Returned is how many of the block's threads had left before its last
	// barrier, and ReturnedAt where one of them did.
	Returned   int
	ReturnedAt ptx.Position
	// Where Load is nil, UsedAt is the first line to use the variable, or a shuffle.
	UsedAt   ptx.Position
	Shuffled bool
}

// Use is a way in which a value comes to matter.
type Use string

// The uses.
const (
	Stored     Use = "is stored to global memory"
	Addresses  Use = "decides an address"
	Branches   Use = "decides a branch"
	Printed    Use = "is printed"
	Multiplied Use = "goes into a wgmma"
	Updated    Use = "goes into an atomic"
)

// Uninitialized reports that such a value has come to matter.
func (r *Report) Uninitialized(from *Unwritten, use Use, at ptx.Position, user finding.Thread) {
	key := instance{kind: finding.Uninitialized}
	if from.Load != nil {
		key.in, key.array = from.Load.Instruction, from.Load.Array.Name
	}
	if !slices.Contains(r.unwritten, key.array) {
		r.unwritten = append(r.unwritten, key.array)
	}
	if !r.isNew(key) {
		return
	}
	f := finding.Finding{Kind: finding.Uninitialized, Position: from.UsedAt, Thread: &user}
	f.Message = fmt.Sprintf("Thread %s uses a variable that was never given a value.", r.who(user))
	f.Fix = "Set it where it is declared, as in float sum = 0."
	if from.Shuffled {
		f.Message = fmt.Sprintf("A shuffle reads from a lane that has returned or is not there, and gets an undefined value, which reaches thread %s.", r.who(user))
		f.Fix = "Keep all 32 lanes until after the shuffles, with 0 in the spare ones, and make the block a multiple of 32."
	}
	if e := from.Load; e != nil {
		f = about(finding.Uninitialized, e)
		f.Message = fmt.Sprintf("Thread %s reads %s, which nothing has written.", r.who(e.Thread), e.element())
		f.Fix = unwrittenFixes[e.Array.Space]
	}
	f.Message += fmt.Sprintf(" What comes of it %s on %s.", use, line(at, f.Position))
	f.Related = []finding.Note{{Position: at, Text: "the value " + string(use)}}
	if from.Returned > 0 && from.Load.Array.Space == ptx.Shared {
		f.Message += fmt.Sprintf(" %d threads of the block had returned on %s, so the slots of the tile that they would have filled stayed empty.",
			from.Returned, line(from.ReturnedAt, f.Position))
		f.Related = append(f.Related, finding.Note{Position: from.ReturnedAt, Text: "threads return early"})
		f.Fix = "Keep every thread until the last barrier. Guard the loads instead, storing 0 outside the matrix, and guard the final store."
	}
	r.add(f)
}

var unwrittenFixes = map[ptx.Space]string{
	ptx.Shared: "Shared memory starts with whatever was left in it. Write every element that is read, with 0 where the tile overhangs the matrix.",
	ptx.Global: "cudaMalloc does not clear memory. Fill the array with cudaMemcpy or cudaMemset first.",
	ptx.Local:  "Set the array where it is declared, as in float sum[8] = {}.",
}

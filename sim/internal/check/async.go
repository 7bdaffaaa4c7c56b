package check

import (
	"fmt"

	"warpstep/sim/access"
	"warpstep/sim/finding"
)

// Unit is the hardware that carries out an access.
type Unit uint8

// The units. All but Synchronous may still be using memory after their instruction has retired.
const (
	Synchronous Unit = iota
	CpAsync
	TMA
	Wgmma
)

func (in *Instruction) waitFix() string {
	switch {
	case in.Unit == Wgmma:
		return "Call wgmma.commit_group and wgmma.wait_group before the stage is released or overwritten."
	case in.Unit == TMA && in.Op == access.Load:
		return "Call cp.async.bulk.commit_group and cp.async.bulk.wait_group.read in the thread that started the copy, before the buffer is reused."
	case in.Unit == TMA:
		return "Wait on the copy's mbarrier, with the parity of this phase, before using the stage. __syncthreads() does not wait for copies."
	}
	return "Commit the copy and wait for its group (cp.async.wait_group, or __pipeline_wait_prior), then call __syncthreads(). A barrier alone does not wait for copies."
}

// MissingWait reports an access to bytes that an asynchronous instruction may still be using.
func (r *Report) MissingWait(e Event, earlier *Instruction, starter finding.Thread) {
	if !r.isNew(findingKey{kind: finding.Race, hazard: missingWait, in: e.Instruction, with: earlier}) {
		return
	}
	doing := "writing"
	if earlier.Op == access.Load {
		doing = "reading"
	}
	f := newFinding(finding.Race, &e)
	f.Message = fmt.Sprintf("Thread %s %s %s while %s that thread %s started on %s may still be %s it.",
		r.threadName(e.Thread), e.verb(), e.element(), earlier.noun(), r.block.Name(starter.Thread), lineName(earlier.Source, e.Source), doing)
	f.Fix, f.Related = earlier.waitFix(), []finding.Note{{Position: earlier.Source, Text: "this was not waited for"}}
	r.entries = append(r.entries, entry{Finding: f, hazard: missingWait})
}

// MissingWgmmaWait reports a use of a wgmma's result that may not be there yet.
func (r *Report) MissingWgmmaWait(g ThreadGroup, wgmma *Instruction) {
	if r.isNew(findingKey{kind: finding.Race, hazard: missingWait, with: wgmma}) {
		r.addFor(finding.Race, g, fmt.Sprintf("%s use accumulators that the wgmma on %s may still be computing.", r.groupName(g), lineName(wgmma.Source, g.At)),
			"Call wgmma.commit_group, and wgmma.wait_group for that group, before reading the accumulators.",
			finding.Note{Position: wgmma.Source, Text: "this was not waited for"})
		r.entries[len(r.entries)-1].hazard = missingWait
	}
}

// MissingProxyFence reports a TMA copy or wgmma that reads what threads stored, with no proxy fence between.
func (r *Report) MissingProxyFence(e Event) {
	if !r.isNew(findingKey{kind: finding.Race, hazard: missingFence, in: e.Instruction}) {
		return
	}
	f := newFinding(finding.Race, &e)
	f.Message = fmt.Sprintf("In block %s, %s reads %s, which ordinary stores wrote. It reads through the async proxy, and may not see them yet.",
		r.grid.Name(e.Thread.Block), e.noun(), e.element())
	f.Fix = "Put fence.proxy.async after the stores and before the barrier, in every thread that stores."
	r.entries = append(r.entries, entry{Finding: f, hazard: missingFence})
}

// MisalignedStart reports an mbarrier or a box that does not start where it must.
func (r *Report) MisalignedStart(e Event, align int) {
	if r.isNew(findingKey{kind: finding.Misaligned, in: e.Instruction}) {
		f := newFinding(finding.Misaligned, &e)
		f.Message = fmt.Sprintf("Thread %s gives the address %#x, which is %s + %d bytes, to an instruction that needs %d-byte alignment.",
			r.threadName(e.Thread), e.Address, e.Array.Name, e.offset(), align)
		f.Fix = fmt.Sprintf("Declare it with __align__(%d), or with 1024 for tiles that are swizzled.", align)
		r.add(f)
	}
}

// IllegalBulkCopy reports a copy that the Tensor Memory Accelerator would refuse.
func (r *Report) IllegalBulkCopy(g ThreadGroup, isTensor bool) {
	if isTensor {
		r.addFor(finding.Misaligned, g, "the TMA copy of "+r.groupName(g)+" has no tensor map that fits it, or its box starts between 16-byte boundaries.",
			"Pass an encoded map of the same rank as a __grid_constant__ parameter, and start each box on a multiple of 16 bytes.")
		return
	}
	r.addFor(finding.Misaligned, g, "the TMA copy of "+r.groupName(g)+" is not of a multiple of 16 bytes.", "Copy whole 16-byte chunks.")
}

// UninitializedMbarrier reports the use of an address at which none was initialized.
func (r *Report) UninitializedMbarrier(g ThreadGroup) {
	r.addFor(finding.Barrier, g, "the mbarrier used by "+r.groupName(g)+" has not been initialized.",
		"Let one thread run mbarrier.init on each, and call __syncthreads() before any is used.")
}

// ExtraArrival reports more arrivals in a phase than an mbarrier was made for.
func (r *Report) ExtraArrival(g ThreadGroup, expected int) {
	r.addFor(finding.Barrier, g, fmt.Sprintf("%s arrives at an mbarrier that has already had the %d arrivals of its phase.", r.groupName(g), expected),
		"Give mbarrier.init the number of arrivals that each phase really has.")
}

// MbarrierDeadlock reports a block all of whose warps wait for mbarriers that can never complete.
func (r *Report) MbarrierDeadlock(g ThreadGroup, missing, expected, missingBytes int) {
	lack, fix := fmt.Sprintf("lacks %d of its %d arrivals", missing, expected), "Check the count given to mbarrier.init, and that the parity flips on each pass over the stages."
	if missingBytes != 0 {
		lack = fmt.Sprintf("was told to expect %s bytes more than came", finding.Count(missingBytes))
		if fix = "Give expect_tx the bytes of all the boxes that are copied in the phase, whole even where they overhang."; missingBytes < 0 {
			lack = fmt.Sprintf("was told to expect %s bytes fewer than came", finding.Count(-missingBytes))
		}
	}
	r.addFor(finding.Barrier, g, fmt.Sprintf("every warp is waiting. The mbarrier on %s holds %s forever: it %s.", lineName(g.At, g.At), r.groupName(g), lack), fix)
}

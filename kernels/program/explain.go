package program

import (
	"fmt"
	"slices"

	"warpstep/kernels/gemm"
	"warpstep/sim/finding"
)

// explain adds what only the host's side knows to a kernel's finding.
func (s *session) explain(l launching, f finding.Finding) finding.Finding {
	f.Related = slices.Clone(f.Related)
	launch := fmt.Sprintf("launch %d, with grid %v and block %v", l.number, l.Grid, l.Block)
	if f.Element != nil && l.aliases.of(f.Element.Array) != f.Element.Array {
		launch += fmt.Sprintf("; %s is the kernel's %s", f.Element.Array, l.aliases.of(f.Element.Array))
	}
	if f.Line == 0 {
		f.Position = s.here()
	} else {
		f.Related = append(f.Related, finding.Note{Position: s.here(), Text: launch})
	}
	if f.Element != nil && f.Element.Array != "" && !s.inFreedMemory(f.Element) {
		if a := s.memory.named[f.Element.Array]; a != nil && f.Kind == finding.OutOfBounds {
			f.Related = append(f.Related, a.history()...)
		} else if a != nil && f.Kind == finding.Uninitialized && a.shortWrite != nil {
			f.Related = append(f.Related, finding.Note{Position: f.Position, Text: "the kernel reads the rest"})
			f.Position, f.Message, f.Fix = a.shortWrite.at, a.shortWrite.describe(a)+" "+f.Message, sizesAreBytes
		}
		return f
	}
	if f.Kind != finding.OutOfBounds {
		return f
	}
	for _, arg := range l.args {
		if blamed, ok := s.blameArgument(l, arg); ok {
			blamed.Thread, blamed.Related = f.Thread, append(blamed.Related, finding.Note{Position: f.Position, Text: "the kernel uses it"})
			return blamed
		}
	}
	return f
}

// inFreedMemory is for the simulator beside a GPU. The arrays lie close together
// there, so it takes an address in a freed one for an overrun of its neighbour.
func (s *session) inFreedMemory(e *finding.Element) bool {
	neighbour := s.memory.named[e.Array]
	if neighbour == nil {
		return false
	}
	a := s.memory.near(neighbour.base + uint64(e.OffsetBytes))
	return a != nil && a.isFreed()
}

// blameArgument explains a pointer that no kernel can use.
func (s *session) blameArgument(l launching, arg gemm.Arg) (finding.Finding, bool) {
	f := finding.Finding{Kind: finding.OutOfBounds, Position: s.here()}
	address, isPointer := l.pointer(arg)
	switch a := s.memory.near(address); {
	case !isPointer:
	case a != nil && a.isFreed():
		f.Message = fmt.Sprintf("%s is given %s, as %s, after it was freed.", l.name, a.name, arg.Name)
		f.Fix, f.Related = "Free it after its last use.", a.history()
	case a == nil && address != 0:
		f.Message = fmt.Sprintf("%s is given a host pointer as %s: %#x is not memory that CUDA allocated.", l.name, arg.Name, address)
		f.Fix = "Allocate it with cudaMalloc, copy the data there with cudaMemcpy, and pass that pointer."
	}
	return f, f.Message != ""
}

// signalCauses say what each signal usually means.
var signalCauses = map[string]struct{ cause, fix string }{
	"SIGSEGV": {"it used memory that is not its own", "Check the indices and sizes, and keep large arrays off the stack. " +
		"The host cannot read memory from cudaMalloc: copy it back with cudaMemcpy first."},
	"SIGBUS":  {"it used memory that is not there", "Check the indices and sizes, and keep large arrays off the stack."},
	"SIGFPE":  {"it divided an integer by zero", ""},
	"SIGABRT": {"it aborted, on an assert, an exception that nothing caught or a damaged heap", "Read what it printed last. A heap is damaged by writing past the end of an array."},
	"SIGKILL": {"the system killed it, perhaps for want of memory", ""},
}

// crash words the end of a program that a signal killed.
func (s *session) crash(signal string) finding.Finding {
	known := signalCauses[signal]
	f := finding.Finding{Kind: finding.Crash, Position: s.lines.otherwise, Fix: known.fix}
	if last := s.host.crash; last != nil {
		f.Position = s.lines.position(last.Stack)
		if cause, fix, about := s.badAccess(last); cause != "" && (signal == "SIGSEGV" || signal == "SIGBUS") {
			known.cause, f.Fix, f.Related = cause, fix, about.history()
		}
	}
	if f.Message = "The program's host code crashed with " + signal; known.cause != "" {
		f.Message += ": " + known.cause
	}
	f.Message += "."
	return f
}

const keepToTheHost = "Only kernels may use it. Copy it back with cudaMemcpy first, and release it with cudaFree."

// badAccess says what a crash touched, if its last words tell.
func (s *session) badAccess(last *call) (cause, fix string, about *allocation) {
	addressKnown, address, overflowed, registers := last.Args[0] != 0, last.Args[1], last.Args[2] != 0, last.Args[3:]
	switch a := s.memory.near(address); {
	case overflowed:
		return "its stack overflowed", "Allocate large arrays with malloc or new, or make them static. Check that any recursion ends.", nil
	case addressKnown && address < pageBytes:
		return "it used a null pointer", "Allocate the memory first, and check that the allocation worked.", nil
	case a == nil:
		return s.suspectDevicePointers(registers)
	case a.isFreed():
		return "it used " + a.name + " after it was freed", "Free it after its last use.", a
	case a.onHost():
		return "it went outside " + a.name, "Keep the index within the array.", a
	default:
		return "it used " + a.name + ", which is on the device", keepToTheHost, a
	}
}

func (s *session) suspectDevicePointers(registers []uint64) (cause, fix string, about *allocation) {
	for _, word := range registers {
		switch a := s.memory.near(word); {
		case a == nil || a.onHost():
		case about != nil && a != about:
			return "it seems to have used memory that is on the device", keepToTheHost, nil
		default:
			cause, about = "it seems to have used "+a.name+", which is on the device", a
		}
	}
	return cause, keepToTheHost, about
}

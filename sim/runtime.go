package sim

import (
	"bytes"

	"github.com/ianlancetaylor/demangle"

	"warpstep/sim/internal/cformat"
	"warpstep/sim/internal/check"
	"warpstep/sim/internal/memory"
	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
)

// maxOutputBytes bounds what a launch prints, as a GPU's buffer does.
const maxOutputBytes = 8 << 20

// callRuntime decodes a call to a function that the driver would supply.
func (d *decoder) callRuntime(site callSite, name string) {
	switch {
	case name == "vprintf" && len(site.variables) == 3:
		d.emit(&op{terminator: func(w *warp, p *path) {
			for lane := range p.lanes.Lanes() {
				printer{w, lane, &site}.printf()
			}
			p.advance()
		}})
	case name == "__assertfail" && len(site.variables) == 5:
		d.emit(&op{terminator: func(w *warp, p *path) {
			first := printer{w, p.lanes.First(), &site}
			w.block.stop().FailedAssert(w.group(site.at, p.lanes), first.String(first.argument(0)))
		}})
	default:
		d.failOn("calls to " + demangle.Filter(name, demangle.NoParams, demangle.MaxLength(8)) + ", which this file does not define")
	}
}

// printer reads one lane's memory for the runtime.
type printer struct {
	*warp
	lane int
	site *callSite
}

func (p printer) variable(i int) uint64 {
	return localTag + uint64(p.frame.stackBase+p.frame.locals[p.site.variables[i]])
}

func (p printer) argument(i int) uint64 { return p.Value(p.variable(i), 8) }

func (p printer) printf() {
	text, arguments := cformat.Sprintf(p.String(p.argument(1)), p.argument(2), p)
	if b := p.block; len(b.output) < maxOutputBytes {
		b.output = append(b.output, text...)
	}
	p.block.spent += int64(len(text) + lanewiseCost)
	if store, span := p.find(p.variable(0), 4); store != nil {
		simd.Store(store.Data[span.Low:], 4, uint64(arguments))
		store.MarkWritten(span)
	}
}

// find returns nil unless an array holds so many bytes at the address.
func (p printer) find(generic uint64, size int) (*memory.Store, memory.Span) {
	a, address := p.resolve(ptx.Generic, generic, p.lane)
	if !a.contains(address, size) {
		return nil, memory.Span{}
	}
	return a.store, memory.Span{High: size}.Moved(a.start + int(address-a.Base))
}

// Value implements cformat.Memory.
func (p printer) Value(address uint64, size int) uint64 {
	store, span := p.find(address, size)
	if store == nil {
		return 0
	}
	if origin := p.block.storedOrigin(store, span); origin != nil {
		p.block.report.Uninitialized(origin, check.Printed, p.site.at, p.thread(p.lane))
	}
	return simd.Load(store.Data[span.Low:], size)
}

// String implements cformat.Memory.
func (p printer) String(address uint64) string {
	store, span := p.find(address, 1)
	if store == nil {
		return "(null)"
	}
	text, _, _ := bytes.Cut(store.Data[span.Low:], []byte{0})
	return string(text)
}

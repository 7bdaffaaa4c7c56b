package sim

import (
	"slices"
	"strings"

	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/internal/schedule"
	"warpstep/sim/internal/simd"
	"warpstep/sim/lower"
	"warpstep/sim/ptx"
)

// input is a register that is filled before a function starts, and never written.
type input struct {
	reg      simd.Reg
	value    func(w *warp, f *frame, lane int) uint64
	perBlock bool // it is alike in all lanes, and must be filled again when the warp is reused
}

// inputKey lets instructions share an input.
type inputKey struct {
	kind     simd.Kind
	bits     uint64 // a constant, or an offset in the variable
	special  string
	variable *ptx.Variable
	loaded   ptx.Type // for the value of a parameter, not its address
}

func (d *decoder) input(key inputKey, perBlock bool, value func(w *warp, f *frame, lane int) uint64) simd.Reg {
	if d.named[key].Kind == 0 {
		d.named[key] = d.fresh(key.kind)
		d.inputs = append(d.inputs, input{d.named[key], value, perBlock})
	}
	return d.named[key]
}

func (d *decoder) constant(bits uint64, kind simd.Kind) simd.Reg {
	return d.input(inputKey{kind: kind, bits: bits}, false, func(*warp, *frame, int) uint64 { return bits })
}

// symbol is the address of a variable, in its own space, or of a function.
func (d *decoder) symbol(o ptx.Operand, kind simd.Kind) simd.Reg {
	if address, ok := d.module.addressOf(o); ok {
		return d.constant(address, kind)
	}
	v, offset := o.Variable, uint64(o.Offset)
	key := inputKey{kind: kind, bits: offset, variable: v}
	if i := slices.IndexFunc(d.Shared, func(p lower.Placement) bool { return p.Variable == v }); i >= 0 {
		return d.constant(sharedBase(d.sharedNumber(i), d.Shared[i].Offset)+offset, kind)
	}
	if at, ok := d.locals[v]; ok {
		return d.input(key, false, func(_ *warp, f *frame, _ int) uint64 { return localTag + uint64(f.stackBase+at) + offset })
	}
	if at, ok := d.params[v]; ok {
		return d.input(key, false, func(w *warp, _ *frame, _ int) uint64 { return w.block.launch.args.Base + uint64(at) + offset })
	}
	if r, ok := d.addresses[v]; d.require(ok && offset == 0) {
		return r
	}
	return d.constant(0, kind)
}

// sharedNumber gives all extern arrays one number, since they are one memory.
func (p *program) sharedNumber(placement int) int {
	if first := slices.IndexFunc(p.Shared, isDynamic); first >= 0 {
		return min(placement, first)
	}
	return placement
}

func isDynamic(p lower.Placement) bool { return p.Variable.Extern || p.Variable.Bytes == 0 }

// argument is the value of a kernel's parameter, or false if the address is
// not plainly that of one.
func (d *decoder) argument(address ptx.Operand, element int, t ptx.Type) (simd.Reg, bool) {
	at, ok := d.params[address.Variable]
	offset := address.Offset + int64(element*t.Bytes())
	if !ok || offset < 0 || offset > int64(address.Variable.Bytes-t.Bytes()) {
		return simd.Reg{}, false
	}
	key := inputKey{kind: schedule.KindOf(t), bits: uint64(offset), variable: address.Variable, loaded: t}
	return d.input(key, false, func(w *warp, _ *frame, _ int) uint64 {
		return simd.Load(w.block.launch.args.store.Data[at+int(offset):], t.Bytes())
	}), true
}

var shapes = map[string]func(w *warp, lane int) device.Dim3{
	"%tid":    func(w *warp, lane int) device.Dim3 { return w.block.launch.Block.At(w.index*access.WarpSize + lane) },
	"%ntid":   func(w *warp, _ int) device.Dim3 { return w.block.launch.Block },
	"%ctaid":  func(w *warp, _ int) device.Dim3 { return w.block.at },
	"%nctaid": func(w *warp, _ int) device.Dim3 { return w.block.launch.Grid },
}

var specials = map[string]func(w *warp, lane int) int{
	"%laneid":            func(_ *warp, lane int) int { return lane },
	"%warpid":            func(w *warp, _ int) int { return w.index },
	"%nwarpid":           func(w *warp, _ int) int { return w.block.launch.device.card.MaxThreadsPerSM / access.WarpSize },
	"%smid":              func(w *warp, _ int) int { return w.block.index % w.block.launch.device.card.SMs },
	"%nsmid":             func(w *warp, _ int) int { return w.block.launch.device.card.SMs },
	"%dynamic_smem_size": func(w *warp, _ int) int { return w.block.launch.SharedBytes },
	"%total_smem_size":   func(w *warp, _ int) int { return len(w.block.shared.Data) },
	"%lanemask_eq":       func(_ *warp, lane int) int { return 1 << lane },
	"%lanemask_lt":       func(_ *warp, lane int) int { return 1<<lane - 1 },
	"%lanemask_le":       func(_ *warp, lane int) int { return 2<<lane - 1 },
	"%lanemask_ge":       func(_ *warp, lane int) int { return -1 << lane },
	"%lanemask_gt":       func(_ *warp, lane int) int { return -2 << lane },
}

func (d *decoder) special(o ptx.Operand, kind simd.Kind) simd.Reg {
	if schedule.IsClock(o) {
		return d.clock(o, kind)
	}
	value := specials[o.Name]
	name, axis, _ := strings.Cut(o.Name, ".")
	if shape, i := shapes[name], slices.Index([]string{"x", "y", "z"}, axis); shape != nil && i >= 0 {
		value = func(w *warp, lane int) int {
			at := shape(w, lane)
			return [...]int{at.X, at.Y, at.Z}[i]
		}
	}
	if value == nil {
		d.failOn("the special register " + o.Name)
		return d.constant(0, kind)
	}
	return d.input(inputKey{kind: kind, special: o.Name}, name == "%ctaid" || name == "%smid",
		func(w *warp, _ *frame, lane int) uint64 { return uint64(uint32(value(w, lane))) })
}

// clock counts the block's steps. That is no time, but it moves forward, which
// is all that a kernel's result may depend on.
func (d *decoder) clock(o ptx.Operand, kind simd.Kind) simd.Reg {
	r, shift := d.temporary(forSource, kind, 0), 0
	if strings.HasSuffix(o.Name, "_hi") {
		shift = 32
	}
	d.emit(&op{writes: []simd.Reg{r}, effect: func(w *warp, _ access.Mask) { w.frame.file.Fill(r, uint64(w.block.spent)>>shift) }})
	return r
}

package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"warpstep/sim/alutest"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// batch is some instructions that take the same operands, and so share a kernel.
// Each thread runs all of them on one case.
type batch struct {
	mnemonic string
	names    []string
	ops      []alutest.Op

	// Ways to write the same instructions, which an executor may treat apart.
	guarded  bool   // odd and even lanes take turns
	inPlace  bool   // the result replaces the first source
	constant string // stands for the second source
}

// batches covers every instruction that alu.Decode accepts.
func batches() []*batch {
	var all []*batch
	byShape, ops := map[string]*batch{}, alutest.All()
	for _, name := range slices.Sorted(maps.Keys(ops)) {
		mnemonic, _, _ := strings.Cut(name, ".")
		op := ops[name]
		shape := fmt.Sprintf("%s %d %s %t", mnemonic, inputs(op), op.Result, op.CarryOut)
		if byShape[shape] == nil {
			byShape[shape] = &batch{mnemonic: mnemonic}
			all = append(all, byShape[shape])
		}
		b := byShape[shape]
		b.names, b.ops = append(b.names, name), append(b.ops, op)
	}
	return all
}

// recordedCases is how many sets of operands the recording holds.
func (b *batch) recordedCases() int {
	if len(b.ops[0].Sources) == 1 {
		return 384
	}
	return 1024
}

// results is 2 for an instruction with a carry or a second predicate, otherwise 1.
func (b *batch) results() int {
	op := b.ops[0]
	if op.CarryOut || b.mnemonic == "setp" && op.Sources[0] != ptx.F16 && op.Sources[0] != ptx.BF16 {
		return 2
	}
	return 1
}

// width is the bytes that a value takes in a register and in the test's buffers.
func width(t ptx.Type) int { return max(t.Bytes(), 2) }

// kernel is PTX text under construction.
type kernel struct{ strings.Builder }

func (k *kernel) line(format string, args ...any) { fmt.Fprintf(k, "\t"+format+";\n", args...) }

// register declares a name of a type.
func (k *kernel) register(name string, t ptx.Type) string {
	if t == ptx.Pred {
		k.line(".reg .pred %s", name)
	} else {
		k.line(".reg .b%d %s", 8*width(t), name)
	}
	return name
}

// point aims %at at this thread's element of a parameter.
func (k *kernel) point(parameter string, t ptx.Type) {
	k.line("ld.param.u64 %%at, [%s]", parameter)
	k.line("cvta.to.global.u64 %%at, %%at")
	k.line("mad.wide.u32 %%at, %%case, %d, %%at", width(t))
}

func (k *kernel) input(index int, t ptx.Type) string {
	name := k.register(fmt.Sprintf("%%in%d", index), t)
	k.point(fmt.Sprint("in", index), t)
	if t == ptx.Pred {
		k.line("ld.global.b16 %%flag, [%%at]")
		k.line("setp.ne.b16 %s, %%flag, 0", name)
	} else {
		k.line("ld.global.b%d %s, [%%at]", 8*width(t), name)
	}
	return name
}

func (k *kernel) output(name string, t ptx.Type, offset int) {
	if t == ptx.Pred {
		k.line("selp.b16 %%flag, 1, 0, %s", name)
		name = "%flag"
	}
	k.line("st.global.b%d [%%at+%d], %s", 8*width(t), offset, name)
}

// instruction computes %result, and %second if there is one.
func (k *kernel) instruction(b *batch, name string, in []string) {
	op := b.ops[0]
	if b.inPlace {
		k.line("mov.b%d %%result, %s", op.Result.Bits(), in[0])
		in = append([]string{"%result"}, in[1:]...)
	}
	sources := strings.Join(in[:len(op.Sources)], ", ")
	if op.CarryIn {
		k.line("selp.b32 %%word, 1, 0, %s", in[len(op.Sources)])
		k.line("add.cc.u32 %%word, %%word, -1")
	}
	switch {
	case b.mnemonic == "lop3": // whose table must be a constant
		k.line("and.b32 %%word, %s, 255", in[3])
		for table := range 256 {
			k.line("setp.eq.b32 %%chosen, %%word, %d", table)
			k.line("@%%chosen %s %%result, %s, %d", name, strings.Join(in[:3], ", "), table)
		}
	case b.mnemonic == "setp" && b.results() == 2:
		k.line("%s %%result|%%second, %s", name, sources)
	case op.Result.Bits() == 8 && op.Sources[0] == ptx.BF16: // which only writes a register of 8 bits
		k.line("%s %%byte, %s; cvt.s16.%s %%result, %%byte", name, sources, op.Result)
	case b.guarded:
		k.line("and.b32 %%word, %%case, 1; setp.eq.b32 %%chosen, %%word, 0")
		k.line("@%%chosen %[1]s %%result, %[2]s; @!%%chosen %[1]s %%result, %[2]s", name, sources)
	default:
		k.line("%s %%result, %s", name, sources)
	}
	if op.CarryOut {
		k.line("addc.u%d %%second, 0, 0", op.Result.Bits())
	}
}

const blockThreads = 128

func (b *batch) ptx(cases int) string {
	var k kernel
	types, result := inputs(b.ops[0]), b.ops[0].Result
	k.WriteString(".version 8.4\n.target sm_90\n.address_size 64\n.visible .entry batch(")
	for i := range types {
		fmt.Fprintf(&k, ".param .u64 in%d, ", i)
	}
	k.WriteString(".param .u64 out) {\n")
	k.line(".reg .b64 %%at; .reg .b32 %%case, %%word; .reg .b16 %%flag; .reg .b8 %%byte; .reg .pred %%chosen")
	k.line("mov.u32 %%case, %%tid.x; mov.u32 %%word, %%ctaid.x; mad.lo.u32 %%case, %%word, %d, %%case", blockThreads)
	var in []string
	for i, t := range types {
		in = append(in, k.input(i, t))
	}
	if b.constant != "" {
		in[1] = b.constant
	}
	out := []string{k.register("%result", result), k.register("%second", result)}[:b.results()]
	k.point("out", result)
	for i, name := range b.names {
		k.instruction(b, name, in)
		for j, register := range out {
			k.output(register, result, (i*len(out)+j)*cases*width(result))
		}
	}
	return k.String() + "\tret;\n}\n"
}

// run gives each instruction's results for every case, then its second results.
func (b *batch) run(t *testing.T, dev device.Device, columns [][]uint64) [][]uint64 {
	t.Helper()
	cases, resultWidth := len(columns[0]), width(b.ops[0].Result)
	var buffers [][]byte
	for i, source := range inputs(b.ops[0]) {
		buffers = append(buffers, encode(columns[i], width(source)))
	}
	out := make([]byte, len(b.names)*b.results()*cases*resultWidth)
	l := device.Launch{Kernel: "batch", Grid: row(cases / blockThreads), Block: row(blockThreads)}
	launch(t, dev, load(t, dev, b.ptx(cases)), l, append(buffers, out)...)
	return slices.Collect(slices.Chunk(decode(out, resultWidth), b.results()*cases))
}

// evaluate is run, without a device.
func (b *batch) evaluate(columns [][]uint64) [][]uint64 {
	cases, result := len(columns[0]), b.ops[0].Result
	all := make([][]uint64, len(b.ops))
	for i, op := range b.ops {
		values := make([]uint64, 2*cases)
		for n := range cases {
			var in [4]uint64
			for j := range columns {
				in[j] = columns[j][n]
			}
			values[n], values[cases+n] = op.Eval(in[0], in[1], in[2], in[3])
			if values[n] &= ones(result.Bits()); result == ptx.S8 { // as a wider register holds it
				values[n] = uint64(uint16(int8(values[n])))
			}
		}
		all[i] = values[:b.results()*cases]
	}
	return all
}

package ptx

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const sample = `// A comment.
.version 8.4
.target sm_80, debug
.address_size 64
.func (.param .b32 r) helper(.param .b64 p);
.global .align 4 .f32 weights[2][2] = {{1.0, 0f40000000}, {-2.5e-1}};
.global .attribute(.managed) .align 8 .u64 pointers[] = {generic(weights)+8, helper};
.extern .shared .align 16 .b8 pool[];
.visible .entry _Z1kPf(.param .u64 .ptr.global.align 16 out, .param .align 8 .b8 pair[24])
.maxntid 16, 8, 1
{
	.reg .pred %p<2>;
	.reg .b32 %r<100000>, plain;
	.shared .align 4 .b8 _ZZ1kPfE4tile[64];
	.loc 1 7 3
	mov.u32 %r99999, %tid.x;
top:
	.pragma "nounroll";
	.loc 2 400 1, function_name $L__info_string0, inlined_at 1 8 3
	shfl.sync.down.b32 %r1|%p1, %r99999, 0x1U, 31, -1;
	{ .reg .b32 %r1; top: /* its own */ @!%p1 bra top; mov.b32 %r1, 2*4+1; }
	.loc 1 0 0
	ld.shared::cta.v2.u32 {%r2, _}, [_ZZ1kPfE4tile+-8];
	.loc 1 9 3
	@%p1 bra top;
	bra end;
end:
}
.func (.param .b32 r) helper(.param .b64 p) { ret; }
.file 1 "my dir/k.cu"
.file 2 "/cuda/include/intrinsics.hpp", 1, 2
.section .debug_str { $L__info_string0: .b8 95,90,0 }
`

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func parseSample(t *testing.T, text string) (*Module, *Function) {
	t.Helper()
	m, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	k, err := m.Kernel("_Z1kPf")
	if err != nil {
		t.Fatal(err)
	}
	return m, k
}

func TestDeclarations(t *testing.T) {
	m, k := parseSample(t, sample)
	weights, pointers, pool := m.Variables[0], m.Variables[1], m.Variables[2]
	equal(t, "weights", weights.Init, []byte{0, 0, 0x80, 0x3f, 0, 0, 0, 0x40, 0, 0, 0x80, 0xbe})
	equal(t, "sizes", []int{weights.Bytes, pointers.Bytes, pool.Bytes, k.Params[1].Bytes}, []int{16, 16, 0, 24})
	equal(t, "alignments", []int{k.Params[0].Align, pool.Align}, []int{8, 16})
	equal(t, "pointer", pointers.Pointers[0], Pointer{To: Operand{Kind: Symbol, Reg: NoReg, Variable: weights, Offset: 8}, Generic: true})
	equal(t, "the prototype is filled in", pointers.Pointers[1].To.Function.Defined, true)
	equal(t, "managed", []bool{weights.Managed, pointers.Managed}, []bool{false, true})
	equal(t, "launch bounds", k.MaxThreads, 128)
	equal(t, "name", k.Variables[0].SourceName(), "tile")
}

func TestUncommonInitializers(t *testing.T) {
	masked := make([]string, 8)
	for i := range masked {
		masked[i] = "0xFF" + strings.Repeat("00", i) + "(generic(x)+4)"
	}
	m, err := Parse(".version 8.4 .global .f32 x = 25e-2; .global .u8 packed[10] = {0xFF00(0x1234), " + strings.Join(masked, ", ") + ", 7};")
	if err != nil {
		t.Fatal(err)
	}
	x, packed := m.Variables[0], m.Variables[1]
	equal(t, "x", x.Init, []byte{0, 0, 0x80, 0x3e})
	equal(t, "bytes", packed.Init, []byte{0x12, 0, 0, 0, 0, 0, 0, 0, 0, 7})
	equal(t, "pointers", packed.Pointers, []Pointer{{At: 1, To: Operand{Kind: Symbol, Reg: NoReg, Variable: x, Offset: 4}, Generic: true}})
}

func TestLimitsOnTheTree(t *testing.T) {
	if testing.Short() {
		t.Skip("it parses trees of the largest size")
	}
	table := "l: t: .branchtargets l" + strings.Repeat(",l", 999) + ";"
	for _, body := range []string{
		strings.Repeat("a;", maxParts), "a 1" + strings.Repeat(",1", maxParts) + ";", ".local .b8 a" + strings.Repeat(",a", maxParts) + ";",
		table + strings.Repeat("brx.idx 0, t;", maxParts/1000),
	} {
		if _, err := Parse(".version 8.4 .entry k() {" + body + "}"); err == nil || !strings.Contains(err.Error(), "has more than") {
			t.Errorf("%.20s: got %v", body, err)
		}
	}
}

func TestBody(t *testing.T) {
	for _, text := range []string{sample, strings.ReplaceAll(sample, "\n", "\r\n"), "\ufeff" + sample} {
		_, k := parseSample(t, text)
		var lines, targets []int
		for _, in := range k.Body {
			lines, targets = append(lines, in.Source.Line), append(targets, in.Targets()...)
			equal(t, "file", in.Source.File, "my dir/k.cu")
		}
		equal(t, "lines", lines, []int{7, 8, 8, 8, 8, 9, 9})
		equal(t, "targets", targets, []int{2, 1, 7})
		shuffle, inner, load := &k.Body[1], &k.Body[3], &k.Body[4]
		equal(t, "registers", len(k.Registers), 5)
		equal(t, "writes and reads", [][]Reg{shuffle.Writes(), shuffle.Reads(), inner.Writes()}, [][]Reg{{1, 2}, {0}, {3}})
		equal(t, "pragma", []bool{shuffle.NoUnroll, inner.NoUnroll}, []bool{true, false})
		equal(t, "constant", inner.Operands[1].Bits, 9)
		equal(t, "load", []int{int(load.Space()), load.Width(), int(load.Operands[1].Offset)}, []int{int(Shared), 8, -8})
		equal(t, "offset", strings.HasPrefix(text[load.Offset:], load.Name()), true)
	}
}

func TestBlocks(t *testing.T) {
	_, k := parseSample(t, sample)
	var successors [][]int
	for _, block := range k.Blocks() {
		successors = append(successors, block.Successors)
	}
	equal(t, "successors", successors, [][]int{{1}, {2}, {2, 3}, {1, 4}, {5}, nil})
}

func TestErrors(t *testing.T) {
	const head = ".version 8.4\n"
	for text, want := range map[string]string{
		"":                                                 `line 1: expected ".version", but the text ends`,
		"__global__ void k() {}":                           `line 1: expected ".version", found "__global__"`,
		head + ".address_size 32":                          "line 2: only 64-bit",
		head + ".entry k() {\nmov.u32 %r1, 0;}":            "line 3: %r1 is not declared",
		head + ".entry k() {\n\nbra nowhere;}":             "line 4: nowhere is not declared",
		head + ".entry k() {a: a: ret;}":                   "defined twice",
		head + ".entry k() {} .entry k() {}":               "defined twice",
		head + ".entry k() { .reg .b32 r; @r ret; }":       "not a predicate",
		head + ".entry k() { ret;":                         "the text ends",
		head + ".global .b8 x[2] = {1, 2, 3};":             "more values than room",
		head + ".global .b8 x[99999][99999];":              "limit of 2 GiB",
		head + ".global .align 3 .b8 x;":                   "power of two",
		head + ".global .u32 x = 0fXYZ;":                   "not a number",
		head + ".global .u8 x[2] = {0xFF(x)};":             "more values than room",
		head + ".global .u8 x[9] = {0xFF00(x)};":           "stand together",
		head + ".global .u8 x[9] = {0xF0(x)};":             "pick one byte",
		head + ".entry k() { a" + strings.Repeat(".b", 33): "up to 32 modifiers",
		head + ".entry k()" + strings.Repeat("{", 1e6):     "nested more than",
		head + strings.Repeat(" ", MaxTextBytes) + "\n ":   "longer than the limit",
	} {
		if _, err := Parse(text); !errors.As(err, new(*Error)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

// survives checks what users of a parsed module rely on.
func survives(t *testing.T, text string) {
	t.Helper()
	m, err := Parse(text)
	if err != nil {
		return
	}
	for _, f := range m.Functions {
		if blocks := f.Blocks(); blocks[0].Start != 0 {
			t.Errorf("the first block of %s starts at %d", f.Name, blocks[0].Start)
		}
		for _, in := range f.Body {
			undeclared := func(r Reg) bool { return r < 0 || int(r) >= len(f.Registers) }
			if slices.ContainsFunc(append(in.Reads(), in.Writes()...), undeclared) || in.Offset >= len(text) {
				t.Errorf("%s on line %d is not resolved in\n%s", in.Name(), in.Line, text)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add(".version 8.0 .entry k() { .reg .b32 r; t: .branchtargets a, b; brx.idx r, t; a: p: .callprototype _ (); b: call r, (), p; }")
	f.Fuzz(survives)
}

func TestSeededMutations(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	cases := 20_000
	if testing.Short() {
		cases = 1000
	}
	for range cases {
		text := sample
		for range 1 + random.IntN(3) {
			at, from := random.IntN(len(text)-12), random.IntN(len(sample)-12)
			text = text[:at] + sample[from:from+random.IntN(12)] + text[at+random.IntN(12):]
		}
		survives(t, text)
	}
}

func TestCallStacks(t *testing.T) {
	const text = `.version 8.4
.func once() { .loc 2 40 1
	membar.gl; }
.entry k() { .loc 1 9 1
	.loc 3 5 1, function_name f, inlined_at 1 9 1
	.loc 2 20 1, function_name g, inlined_at 3 5 1
	.loc 4 99 1, function_name h, inlined_at 2 20 1
	membar.gl;
	.loc 1 10 1
	call once; }
.file 1 "hw/k.cu"
.file 2 "hw/include/given.h", 1, 2
.file 3 "hw/include/mine.h"
.file 4 "cuda/include/atomic.hpp"
`
	m, err := Parse(MarkProvided(text, func(file string) bool { return file == "hw/include/given.h" }))
	if err != nil {
		t.Fatal(err)
	}
	at := func(file string, line int) Position { return Position{File: "hw/" + file, Line: line} }
	called, inlined := m.Functions[0].Body[0].Source, m.Functions[1].Body[0].Source
	equal(t, "own lines", []Position{called.WithoutStack(), inlined.WithoutStack()}, []Position{at("k.cu", 10), at("include/mine.h", 5)})
	equal(t, "called", called.Frames(), []Position{at("include/given.h", 40), at("k.cu", 10)})
	equal(t, "inlined", inlined.Frames(), []Position{at("include/given.h", 20), at("include/mine.h", 5), at("k.cu", 9)})
}

package sim

import (
	"strings"

	"warpstep/sim/internal/simd"
	"warpstep/sim/internal/simd/code"
)

// vectorForm says that some instructions are an operation of package simd.
type vectorForm struct {
	code code.Code
	// kinds has a letter for the result and each source: p, w or l for Predicate,
	// Word or Long. order lists the sources that the operation takes, if not all in turn.
	kinds, order string
	names        string
}

var vectorForms = index([]vectorForm{
	{code.FusedF32, "wwww", "", "fma.rn.f32 mad.rn.f32"},
	{code.AddF32, "www", "", "add.f32 add.rn.f32"},
	{code.SubF32, "www", "", "sub.f32 sub.rn.f32"},
	{code.MulF32, "www", "", "mul.f32 mul.rn.f32"},
	{code.NegateF32, "ww", "", "neg.f32"},
	{code.AbsF32, "ww", "", "abs.f32"},
	{code.MinF32, "www", "", "min.f32"},
	{code.MaxF32, "www", "", "max.f32"},
	{code.DivideF32, "www", "", "div.rn.f32"},
	{code.F32FromS32, "ww", "", "cvt.rn.f32.s32"},
	{code.F32FromF16, "ww", "", "cvt.f32.f16"},
	{code.F64FromF32, "lw", "", "cvt.f64.f32"},
	{code.SubF64, "lll", "", "sub.f64 sub.rn.f64"},
	{code.FusedF64, "llll", "", "fma.rn.f64 mad.rn.f64"},
	{code.AddF64, "lll", "", "add.f64 add.rn.f64"},
	{code.MulF64, "lll", "", "mul.f64 mul.rn.f64"},
	{code.FusedF16, "wwww", "", "fma.rn.f16 fma.rn.f16x2"},
	{code.AddF16, "www", "", "add.f16 add.f16x2 add.rn.f16 add.rn.f16x2"},
	{code.SubF16, "www", "", "sub.f16 sub.f16x2 sub.rn.f16 sub.rn.f16x2"},
	{code.MulF16, "www", "", "mul.f16 mul.f16x2 mul.rn.f16 mul.rn.f16x2"},
	{code.F16FromF32, "ww", "", "cvt.rn.f16.f32"},

	{code.Copy32, "ww", "", "mov.b32"},
	{code.Add32, "www", "", "add.s32 add.u32"},
	{code.Sub32, "www", "", "sub.s32 sub.u32"},
	{code.Mul32, "www", "", "mul.lo.s32 mul.lo.u32"},
	{code.MulAdd32, "wwww", "", "mad.lo.s32 mad.lo.u32"},
	{code.And32, "www", "", "and.b32"},
	{code.Or32, "www", "", "or.b32"},
	{code.Xor32, "www", "", "xor.b32"},
	{code.ShiftLeft32, "www", "", "shl.b32"},
	{code.ShiftRightU32, "www", "", "shr.u32 shr.b32"},
	{code.ShiftRightS32, "www", "", "shr.s32"},
	{code.MinS32, "www", "", "min.s32"},
	{code.MaxS32, "www", "", "max.s32"},
	{code.Select32, "wwwp", "", "selp.b32 selp.u32 selp.s32 selp.f32"},
	{code.Truncate, "wl", "", "cvt.u32.u64 cvt.s32.s64 cvt.u32.s64 cvt.s32.u64"},

	{code.Copy64, "ll", "", "mov.b64"},
	{code.Add64, "lll", "", "add.s64 add.u64"},
	{code.Sub64, "lll", "", "sub.s64 sub.u64"},
	{code.Mul64, "lll", "", "mul.lo.s64 mul.lo.u64"},
	{code.And64, "lll", "", "and.b64"},
	{code.Or64, "lll", "", "or.b64"},
	{code.ShiftLeft64, "llw", "", "shl.b64"},
	{code.Select64, "lllp", "", "selp.b64 selp.u64 selp.s64 selp.f64"},
	{code.MulWideS64, "lww", "", "mul.wide.s32"},
	{code.MulWideU64, "lww", "", "mul.wide.u32"},
	{code.ExtendS64, "lw", "", "cvt.s64.s32 cvt.u64.s32"},
	{code.ExtendU64, "lw", "", "cvt.u64.u32 cvt.s64.u32"},

	{code.Equal32, "pww", "", "setp.eq.s32 setp.eq.u32 setp.eq.b32"},
	{code.NotEqual32, "pww", "", "setp.ne.s32 setp.ne.u32 setp.ne.b32"},
	{code.LessS32, "pww", "", "setp.lt.s32"},
	{code.LessS32, "pww", "10", "setp.gt.s32"},
	{code.NotLessS32, "pww", "", "setp.ge.s32"},
	{code.NotLessS32, "pww", "10", "setp.le.s32"},
	{code.LessU32, "pww", "", "setp.lt.u32"},
	{code.LessU32, "pww", "10", "setp.gt.u32"},
	{code.NotLessU32, "pww", "", "setp.ge.u32"},
	{code.NotLessU32, "pww", "10", "setp.le.u32"},
	{code.LessS64, "pll", "", "setp.lt.s64"},
	{code.LessS64, "pll", "10", "setp.gt.s64"},
	{code.NotLessS64, "pll", "", "setp.ge.s64"},
	{code.NotLessS64, "pll", "10", "setp.le.s64"},
	{code.LessU64, "pll", "", "setp.lt.u64"},
	{code.LessU64, "pll", "10", "setp.gt.u64"},
	{code.NotLessU64, "pll", "", "setp.ge.u64"},
	{code.NotLessU64, "pll", "10", "setp.le.u64"},
	{code.LessF32, "pww", "", "setp.lt.f32"},
	{code.LessF32, "pww", "10", "setp.gt.f32"},
	{code.NotLessF32, "pww", "", "setp.geu.f32"},
	{code.NotLessF32, "pww", "10", "setp.leu.f32"},
	{code.AtMostF32, "pww", "", "setp.le.f32"},
	{code.AtMostF32, "pww", "10", "setp.ge.f32"},
	{code.NotAtMostF32, "pww", "", "setp.gtu.f32"},
	{code.NotAtMostF32, "pww", "10", "setp.ltu.f32"},

	{code.AndPredicate, "ppp", "", "and.pred"},
	{code.AndPredicate, "pp", "00", "mov.pred"},
	{code.OrPredicate, "ppp", "", "or.pred"},
	{code.NotPredicate, "pp", "", "not.pred"},
})

func index(forms []vectorForm) map[string]vectorForm {
	byName := map[string]vectorForm{}
	for _, form := range forms {
		for name := range strings.FieldsSeq(form.names) {
			byName[name] = form
		}
	}
	return byName
}

// vectorFor returns nil unless the instruction, on such registers, has a vector form.
func vectorFor(name string, to simd.Reg, sources []simd.Reg) *vector {
	var kinds []byte
	for _, r := range append([]simd.Reg{to}, sources...) {
		kinds = append(kinds, " pwl"[r.Kind])
	}
	form := vectorForms[name]
	if form.kinds != string(kinds) {
		return nil
	}
	if form.order == "" {
		return &vector{code: form.code, sources: sources}
	}
	return &vector{code: form.code, sources: []simd.Reg{sources[form.order[0]-'0'], sources[form.order[1]-'0']}}
}

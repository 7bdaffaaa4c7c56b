package llvm

import (
	"errors"
	"strings"
	"testing"
)

// sides splits a diff into its old and new text. Lines start with '-', '+' or a space.
func sides(diff string) (before, after string) {
	for line := range strings.Lines(strings.TrimPrefix(diff, "\n")) {
		text := line
		if line != "\n" {
			text = line[1:]
		}
		if line[0] != '+' {
			before += text
		}
		if line[0] != '-' {
			after += text
		}
	}
	return before, after
}

// Each rewrite has a diff that it must make, and changes of syntax that it must refuse.
var rewrites = map[string]struct {
	rewrite func(string) (string, error)
	diff    string
	refuses map[string]string // a part of the old text, and how a later LLVM might write it
}{
	"shared loads": {BeforeOptimizing, `
-@tile = internal addrspace(3) global [32 x float] undef, align 4
+@tile = internal addrspace(3) externally_initialized global [32 x float] undef, align 4
 @dynamic = external dso_local addrspace(3) global [0 x float], align 4
 @total = dso_local addrspace(1) global i32 undef, align 4
 @.str = private constant [11 x i8] c"addrspace(\00"
`, map[string]string{"float] undef": "float] poison", "internal addrspace(3)": `internal addrspace("shared")`}},

	"warpSize": {BeforeOptimizing, `
-@warpSize = external dso_local addrspace(1) constant i32, align 4
+@warpSize = internal addrspace(1) constant i32 32, align 4
`, map[string]string{"constant i32": "constant b32"}},

	"grid constants": {BeforeOptimizing, `
 @.str = private constant [14 x i8] c"grid_constant\00", section "llvm.metadata"
 define void @k(i32 %0, ptr byval(%struct.Map) align 64 %1) #0 {
-  call void @llvm.var.annotation.p0.p0(ptr %1, ptr @.str, ptr @.str1, i32 7, ptr null)
   ret void
 }
-!2 = !{ptr @k, !"kernel", i32 1}
+!2 = !{ptr @k, !"kernel", i32 1, !"grid_constant", !{i32 2}}
`, map[string]string{`!"kernel"`: `!"entry"`, "(ptr %1,": "(ptr nonnull %1,", "#0 {": "#0\n{"}},

	"vector copies": {BeforeOptimizing, `
-  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %2, ptr align 16 %1, i64 16, i1 false), !dbg !9, !tbaa !1, !tbaa.struct !8
+  %warpstep.copy0 = load <4 x float>, ptr %1, align 16, !dbg !9
+  store <4 x float> %warpstep.copy0, ptr %2, align 16, !dbg !9
-  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %4, ptr align 16 %3, i64 32, i1 false), !tbaa !3
+  %warpstep.copy1 = load <8 x i32>, ptr %3, align 16
+  store <8 x i32> %warpstep.copy1, ptr %4, align 16
-  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %6, ptr align 4 %5, i64 32, i1 false), !tbaa !3
+  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %6, ptr align 4 %5, i64 32, i1 false)
   call void @llvm.memcpy.p0.p0.i64(ptr align 1 %6, ptr align 1 %5, i64 %7, i1 false), !dbg !9
 !1 = !{!2, !2, i64 0, i64 16}
 !2 = !{!0, i64 16, !"_ZTS6float4"}
 !3 = !{!4, !4, i64 0, i64 32}
 !4 = !{!0, i64 32, !"_ZTS4Mine"}
`, map[string]string{
		"ptr align 4 %2":          "ptr noundef align 4 %2",
		"i64 16, i1 false":        "i64 16",
		"!{!2, !2, i64 0":         "!{!2, i64 0",
		`!0, i64 16, !"_ZTS6floa`: `!"_ZTS6floa`,
	}},

	"hoisted loads": {AfterOptimizing, `
 define void @k(ptr %0) {
-  %1 = load float, ptr %0, align 4
+  %1 = load float, ptr %0, align 4, !dbg !2
-  %2 = load float, ptr %0, align 4, !dbg !1
+  %2 = load float, ptr %0, align 4, !dbg !3
   %3 = fneg float %2
   store float %1, ptr %0, align 4, !dbg !2
   store float %3, ptr %0, align 4, !dbg !3
 }
 !1 = distinct !DILocation(line: 0, scope: !9)
 !2 = !DILocation(line: 4, column: 2, scope: !9)
 !3 = !DILocation(line: 5, column: 2, scope: !9)
`, map[string]string{"!dbg !1": "!dbg !DILocation(line: 0)", "(line: 0, scope: !9)": "(scope: !9)", "  %1 = load": "    %1 = load"}},

	"WMMA": {AfterOptimizing, `
 define void @k(ptr %0) {
   %1 = phi ptr [ addrspacecast (ptr addrspace(3) @s to ptr), %entry ], [ %2, %loop ]
   %2 = getelementptr i8, ptr %1, i64 32
-  %3 = call { float } @llvm.nvvm.wmma.m16n16k16.load.c.p0(ptr nonnull captures(none) %2, i32 16)
+  %warpstep.shared3 = addrspacecast ptr %2 to ptr addrspace(3)
+  %3 = call { float } @llvm.nvvm.wmma.m16n16k16.load.c.p3(ptr addrspace(3) %warpstep.shared3, i32 16)
-  call void @llvm.nvvm.wmma.m16n16k16.store.d.p0(ptr addrspacecast (ptr addrspace(3) @s to ptr), <2 x half> splat (half 1.0), i32 16)
+  %warpstep.shared4 = addrspacecast ptr addrspacecast (ptr addrspace(3) @s to ptr) to ptr addrspace(3)
+  call void @llvm.nvvm.wmma.m16n16k16.store.d.p3(ptr addrspace(3) %warpstep.shared4, <2 x half> splat (half 1.0), i32 16)
   %either = phi ptr [ %2, %loop ], [ %0, %exit.unr-lcssa ]
   %4 = call { float } @llvm.nvvm.wmma.m16n16k16.load.c.p0(ptr %either, i32 16)
   %5 = call { float } @llvm.nvvm.wmma.m16n16k16.mma.row.row.f32.f32(float 0.0)
 }
 declare { float } @llvm.nvvm.wmma.m16n16k16.load.c.p0(ptr, i32)
+declare { float } @llvm.nvvm.wmma.m16n16k16.load.c.p3(ptr addrspace(3), i32)
`, map[string]string{"load.c.p0(ptr nonnull": "load.c(ptr nonnull"}},

	"multiply-adds": {AfterOptimizing, `
   %1 = fmul contract float %a, %b
   %2 = fadd contract float %1, %c
   %3 = tail call double @llvm.fma.f64(double %x, double %y, double %z)
   %stored = fadd contract float %1, %d
   store float %stored, ptr %p
   %plain = fadd contract float %c, %d
   %narrow = fadd contract <2 x half> %e, %f
   call void asm "// = fadd ", ""()
+  call void asm sideeffect "", "f"(float %2)
+  call void asm sideeffect "", "d"(double %3)
   br i1 %guard, label %4, label %5
`, map[string]string{"fadd contract float %1, %c": "fadd contract f32 %1, %c", "call double": "call f64", "br i1": "condbr"}},

	"managed variables": {AfterOptimizing, `
 @calls = dso_local addrspace(1) global i32 0, section "warpstep.managed", align 4
+!nvvm.annotations = !{!1073741824}
+!1073741824 = !{ptr addrspace(1) @calls, !"managed", i32 1}
`, map[string]string{`section "warpstep.managed"`: `section("warpstep.managed")`}},

	"signed overflow": {WrapSignedOverflow, `
-  %2 = add nsw i32 %1, -1
+  %2 = add i32 %1, -1
-  %3 = sub nsw i32 %2, %0
+  %3 = sub i32 %2, %0
   %4 = mul nsw i32 %3, 4
`, map[string]string{"add nsw": "add exact nsw"}},
}

func TestRewrites(t *testing.T) {
	for name, test := range rewrites {
		before, want := sides(test.diff)
		if got, err := test.rewrite(before); got != want || err != nil {
			t.Errorf("%s: got %v and\n%s\nwant\n%s", name, err, got, want)
		}
	}
}

func TestUnknownSyntaxIsAnError(t *testing.T) {
	for name, test := range rewrites {
		before, _ := sides(test.diff)
		for old, later := range test.refuses {
			_, err := test.rewrite(strings.Replace(before, old, later, 1))
			if _, refused := errors.AsType[*SyntaxError](err); !refused {
				t.Errorf("%s: %q in place of %q gave %v", name, later, old, err)
			}
		}
	}
}

func TestHasEndlessLoop(t *testing.T) {
	const function = "define void @FUNCTION() {\n  br label %loop\n\nloop:\n  BRANCH\n\nEXIT:\n  ret void\n}\n"
	for _, test := range []struct {
		function, branch, exit string
		endless                bool
	}{
		{"k", "br i1 %c, label %loop, label %1", "1", false},
		{"k", "br i1 %c, label %loop, label %exit.unr-lcssa", "exit.unr-lcssa", false},
		{"k", `br i1 %c, label %loop, label %"$_0.exit"`, `"$_0.exit"`, false},
		{"k", "br label %loop", "1", true},
		{`"k$_0"`, "br label %loop", "1", true},
	} {
		ir := strings.NewReplacer("FUNCTION", test.function, "BRANCH", test.branch, "EXIT", test.exit).Replace(function)
		if HasEndlessLoop(ir) != test.endless {
			t.Errorf("want %v for\n%s", test.endless, ir)
		}
	}
}

func TestStacks(t *testing.T) {
	ir, wantIR := sides(`
 !1 = !DIFile(filename: "k.cu", directory: "/src")
 !2 = !DIFile(filename: "/lib/g\C3\A9t.cuh", directory: "")
 !3 = distinct !DISubprogram(name: "k", scope: !1, file: !1, line: 2)
 !4 = distinct !DISubprogram(name: "get", scope: !2, file: !2, line: 1)
-!5 = distinct !DILocation(line: 7, column: 13, scope: !3)
+!5 = distinct !DILocation(line: 7, column: 1, scope: !3)
-!6 = !DILocation(line: 2, column: 10, scope: !4, inlinedAt: !5)
+!6 = !DILocation(line: 2, column: 2, scope: !4, inlinedAt: !5)
`)
	ptx, wantPTX := sides(`
 	.local .b8 stack[4];
-	.loc	1 2 2
+	.loc	2 7 13
+	.loc	1 2 10, function_name $L__function4, inlined_at 2 7 13
 	ld.global.f32 %f1, [%rd1];
 	.file	1 "/lib/gét.cuh"
+	.file	2 "/src/k.cu"
+	.section	.debug_str
+	{
+$L__function4:
+.b8 103,101,116,0
+	}
`)
	var stacks Stacks
	if got := stacks.Mark(ir); got != wantIR {
		t.Errorf("got\n%s\nwant\n%s", got, wantIR)
	}
	if got, err := stacks.Restore(ptx); got != wantPTX || err != nil {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, wantPTX)
	}
	if _, err := stacks.Restore(strings.Replace(ptx, "\t1 2 2", " 1, 2, 2", 1)); err == nil {
		t.Error("a .loc directive with commas was passed over")
	}
}

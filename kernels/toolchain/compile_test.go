package toolchain

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

const fill = `extern "C" __global__ void fill(int *out) { *out = VALUE; }` + "\n"

// nvcc is the real compiler with an empty cache, in an empty working folder.
func nvcc(t *testing.T) *Compiler {
	t.Helper()
	return fresh(t, NVCC)
}

func eachFamily(t *testing.T, test func(*testing.T, *Compiler)) {
	t.Helper()
	for _, family := range []Family{NVCC, Clang} {
		t.Run(string(family), func(t *testing.T) { test(t, fresh(t, family)) })
	}
}

// fresh prefers the compiler that the environment chooses, if it is of the family.
func fresh(t *testing.T, family Family) *Compiler {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs a compiler")
	}
	c, err := Choice("").Find(t.Context())
	if err != nil || c.Family != family {
		c, err = family.Find(t.Context())
	}
	if err != nil {
		t.Skipf("%s: %v", family, err)
	}
	c.CacheDir = t.TempDir()
	t.Chdir(t.TempDir())
	return c
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o700)); err != nil {
		t.Fatal(err)
	}
}

// wantPTX compiles a sound file, whose PTX must hold each of parts.
func wantPTX(t *testing.T, c *Compiler, req Request, parts ...string) *Result {
	t.Helper()
	result, err := c.Compile(t.Context(), req)
	if err != nil || len(result.Findings) > 0 {
		t.Fatalf("got %+v, %v", result, err)
	}
	for _, part := range parts {
		if !strings.Contains(result.PTX, part) {
			t.Errorf("no %q in\n%s", part, result.PTX)
		}
	}
	return result
}

func TestFileAsUsersSaveIt(t *testing.T) { eachFamily(t, compilesAnyEncodingAndPath) }

func compilesAnyEncodingAndPath(t *testing.T, c *Compiler) {
	t.Helper()
	const file = "Week 3, part $(2) é/Fill.CPP"
	write(t, file, "\xef\xbb\xbf// \xcf\xf0\xe8\r\n#include <more.h>\r\n"+fill)
	write(t, "my headers, v2/more.h", "#define VALUE (SUM(1000, 230) + FLAG)\n")
	result := wantPTX(t, c, Request{File: file, Defines: []string{"FLAG", "SUM(a,b)=a + b"}, Includes: []string{"my headers, v2"}},
		" 1231;", `"`+file+`"`, ".target sm_90", ".loc\t1 3 ")
	if n := result.Registers["fill"]; c.Family == NVCC && (n < 1 || n > 32) {
		t.Errorf("registers: %v", result.Registers)
	}
}

func TestInstanceAndToolkitNames(t *testing.T) {
	c := nvcc(t)
	write(t, "k.cuh", "#pragma once\ntemplate <int A, int B> __global__ void add(int *out) { atomicAdd(out, A * B); }\n")
	wantPTX(t, c, Request{File: "k.cuh", Instance: "add<32, 7>", Arch: 75}, " 224;", ".target sm_75", `"cuda/include/device_atomic_functions.hpp"`)
}

func TestErrorsAreFindings(t *testing.T) {
	const template = "template <int N> __global__ void k() {\n  static_assert(N == 1, \"only one\");\n}\n"
	for _, test := range []struct {
		name, source, instance string
		at                     ptx.Position
		says                   string
		notes                  int
	}{
		{"undefined", "\n" + fill, "", ptx.Position{File: "k.cu", Line: 2}, `"VALUE" is undefined`, 0},
		{"missing header", "\n\n#include \"gone.h\"\n", "", ptx.Position{File: "k.cu", Line: 3}, "gone.h: No such file", 0},
		{"in a header", "#include \"sub/bad.h\"\n", "", ptx.Position{File: "sub/bad.h", Line: 1}, `"nonsense" is undefined`, 0},
		{"escape codes", "#error \x1b[2Jstop\n", "", ptx.Position{File: "k.cu", Line: 1}, "[2Jstop", 0},
		{"open brace", "__global__ void k() {\n", "", ptx.Position{File: "k.cu"}, `expected a "}"`, 0},
		{"inline PTX", "__global__ void k() {\n  asm volatile(\"jump.far;\");\n}\n", "", ptx.Position{File: "k.cu", Line: 2}, "", 0},
		{"shared memory", "__global__ void k(int *p) { __shared__ int s[1 << 20]; s[*p] = 1; *p = s[p[1]]; }", "", ptx.Position{File: "k.cu"}, "too much shared data", 0},
		{"no such template", template, "other<1>", ptx.Position{File: "k.cu"}, `other<1>: identifier "other" is undefined`, 0},
		{"inside an instance", template, "k<2>", ptx.Position{File: "k.cu", Line: 2}, "only one", 0},
		{"where it is used", template + "void f() { k<2><<<1, 1>>>(); }\n", "", ptx.Position{File: "k.cu", Line: 2}, "only one", 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := nvcc(t)
			write(t, "k.cu", test.source)
			write(t, "sub/bad.h", "nonsense x;\n")
			result, err := c.Compile(t.Context(), Request{File: "k.cu", Instance: test.instance})
			if err != nil || len(result.Findings) == 0 || result.PTX != "" {
				t.Fatalf("got %+v, %v", result, err)
			}
			f := result.Findings[0]
			if f.Kind != finding.Compile || f.Position != test.at || len(f.Related) != test.notes ||
				!strings.Contains(f.Message, test.says) || strings.Contains(f.Message, "\x1b") {
				t.Errorf("got %+v", f)
			}
		})
	}
}

func TestCompilersOwnFailureIsNoFinding(t *testing.T) {
	c := nvcc(t)
	write(t, "k.cu", fill)
	t.Setenv("NVCC_APPEND_FLAGS", "--no-such-flag")
	if result, err := c.Compile(t.Context(), Request{File: "k.cu"}); err == nil || !strings.Contains(err.Error(), "no-such-flag") {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "k.cu", fill)
	write(t, "large.cu", strings.Repeat(" ", MaxSourceBytes+1))
	for says, req := range map[string]Request{
		"gone.cu":              {File: "gone.cu"},
		"not an ordinary file": {File: "."},
		"limit of 4 MiB":       {File: "large.cu"},
		"NAME=VALUE":           {File: "k.cu", Defines: []string{"=3"}},
		"may not hold":         {File: "k.cu", Includes: []string{"a" + string(os.PathListSeparator) + "b"}},
	} {
		if _, err := new(Compiler).Compile(context.Background(), req); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%+v: got %v, want %q", req, err, says)
		}
	}
}

func TestAPastedCharacterIsNamed(t *testing.T) {
	findings := new(unit).diagnoseNVCC("k.cu:11:1: error: extended character \u2013 is not valid in an identifier", "")
	if len(findings) != 1 || !strings.Contains(findings[0].Message, "U+2013 (en dash)") || findings[0].Fix == "" {
		t.Errorf("got %+v", findings)
	}
}

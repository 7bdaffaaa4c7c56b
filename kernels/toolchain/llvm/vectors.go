package llvm

import (
	"fmt"
	"strings"
)

// Left to itself, clang moves a float4 in two or four pieces: it copies a struct
// as bytes, at most 8 at a time, and it does not believe a cast of an array such
// as (float4 *)&tile[i] about alignment. nvcc makes one 16-byte access, and the
// counts and the faults that a course is about depend on that. So such copies are
// rewritten in LLVM's IR, before it is optimized.
var (
	// A struct's copy has a tag, which points to a node with its type's name.
	structCopy = pattern(`(?m)^  call void @llvm\.memcpy\.p0\.p0\.i64\(ptr align (\d+) (.+), ptr align (\d+) (.+), i64 (\d+), i1 false\)` +
		`(, !dbg !\d+)?, !tbaa (!\d+).*$`)
	tagNode  = pattern(`(?m)^(!\d+) = !\{!\d+, (!\d+), i64 `)
	typeNode = pattern(`(?m)^(!\d+) = !\{!\d+, i64 \d+, !"_ZTS\d+(?:u?(?:char|short|int|long|longlong)|float|double|__half|__nv_bfloat16)[24]"`)
	typeTags = pattern(`, !tbaa(?:\.struct)? !\d+`)

	// Left alone are copies with no tag, volatile ones, and those from a named address space.
	untaggedCopy = pattern(`\)(?:, !(?:dbg|tbaa\.struct) !\d+)*$|i1 true\)|\(.*ptr addrspace\(\d\) align `)
	copySyntax   = syntax{"a struct's copy", " ", "@llvm.memcpy.", forms(structCopy, untaggedCopy)}
	typeSyntax   = syntax{"a type's TBAA node", "!", `!"_ZTS`, forms(pattern(`^!\d+ = !\{!\d+, i64 \d+, !"_ZTS`))}
)

const (
	widestAccessBytes = 16
	// A longer struct is more likely an array that should stay in registers.
	longestVectorBytes = 32
)

// widenCopies also drops the type tags, with which the optimizer would assume
// that a float and a float4 never overlap.
func widenCopies(ir string) (string, error) {
	if err := check(ir, copySyntax, typeSyntax); err != nil {
		return "", err
	}
	vectorTypes, tagged := map[string]string{}, map[string]string{}
	for _, m := range typeNode.FindAllStringSubmatch(ir, -1) {
		vectorTypes[m[1]] = m[0]
	}
	for _, m := range tagNode.FindAllStringSubmatch(ir, -1) {
		tagged[m[1]] = vectorTypes[m[2]]
	}
	for _, m := range structCopy.FindAllStringSubmatch(ir, -1) {
		if _, known := tagged[m[7]]; !known {
			return "", &SyntaxError{"the TBAA tag of a struct's copy", m[0]}
		}
	}
	copies := 0
	ir = structCopy.ReplaceAllStringFunc(ir, func(line string) string {
		m := structCopy.FindStringSubmatch(line)
		to, from, location, vector := m[2], m[4], m[6], tagged[m[7]]
		bytes, align := number(m[5]), min(number(m[1]), number(m[3]))
		if vector != "" {
			align = min(bytes, widestAccessBytes)
		} else if align < widestAccessBytes || bytes > longestVectorBytes {
			return line
		}
		if bytes%4 != 0 {
			return line
		}
		value, kind := fmt.Sprint("%warpstep.copy", copies), wordsOf(vector, bytes)
		copies++
		return fmt.Sprintf("  %s = load %s, ptr %s, align %d%s\n  store %[2]s %[1]s, ptr %[6]s, align %[4]d%[5]s", value, kind, from, align, location, to)
	})
	return typeTags.ReplaceAllString(ir, ""), nil
}

// wordsOf is the type in which a struct moves. Floats stay floats, which spares conversions.
func wordsOf(typeName string, bytes int) string {
	switch {
	case strings.Contains(typeName, "6float"):
		return fmt.Sprintf("<%d x float>", bytes/4)
	case strings.Contains(typeName, "double"):
		return fmt.Sprintf("<%d x double>", bytes/8)
	case bytes == 4:
		return "i32"
	}
	return fmt.Sprintf("<%d x i32>", bytes/4)
}

package llvm

import (
	"fmt"
	"strings"
)

// Clang 19 has no __grid_constant__, though its back end does. Our header spells it
// as an annotation, which is turned here into the metadata that the back end reads.
// Without that a tensor map is copied to local memory, where the TMA cannot use it.
var (
	parameter  = pattern(` (%NAME)[,)]`)
	annotation = pattern(`(?m)^  call void @llvm\.var\.annotation[\w.]*\(ptr (%NAME),.*\n?`)
)

func markGridConstants(ir string) (string, error) {
	if !strings.Contains(ir, `c"grid_constant\00"`) {
		return ir, nil
	}
	const construct = "a __grid_constant__ parameter"
	if err := check(ir, functionSyntax, syntax{construct, " ", "@llvm.var.annotation", forms(annotation)}); err != nil {
		return "", err
	}
	for _, function := range wholeFunction.FindAllStringSubmatch(ir, -1) {
		var marked []string
		for i, param := range parameter.FindAllStringSubmatch(function[2], -1) {
			for _, m := range annotation.FindAllStringSubmatch(function[0], -1) {
				if m[1] == param[1] {
					marked = append(marked, fmt.Sprint("i32 ", i+1))
				}
			}
		}
		if len(marked) == 0 {
			continue
		}
		kernel := function[1] + `, !"kernel", i32 1`
		if !strings.Contains(ir, kernel) {
			header, _, _ := strings.Cut(function[0], "\n")
			return "", &SyntaxError{"a kernel with " + construct, header}
		}
		ir = strings.Replace(ir, kernel, kernel+`, !"grid_constant", !{`+strings.Join(marked, ", ")+"}", 1)
	}
	return annotation.ReplaceAllString(ir, ""), nil
}

// warpSize is only declared, so that no array can take it for its length: nvcc refuses that.
var warpSize = pattern(`(?m)^@warpSize = external .*?(addrspace\(\d\)) \w+ i32`)

func defineWarpSize(ir string) (string, error) {
	return warpSize.ReplaceAllString(ir, "@warpSize = internal $1 constant i32 32"), check(ir, syntax{"warpSize", "@warpSize ", " extern", forms(warpSize)})
}

// clang has no attribute for __managed__, so our headers put such variables in a
// section, which PTX would lose. The back end does know an annotation for them.
var managedVariable = pattern(`(?m)^(@\S+) = .*, section "warpstep\.managed"`)

func markManaged(ir string) (string, error) {
	const firstFreeNode = 1 << 30
	var marks strings.Builder
	for i, m := range managedVariable.FindAllStringSubmatch(ir, -1) {
		fmt.Fprintf(&marks, "!nvvm.annotations = !{!%d}\n!%[1]d = !{ptr addrspace(1) %s, !\"managed\", i32 1}\n", firstFreeNode+i, m[1])
	}
	return ir + marks.String(), check(ir, syntax{"a __managed__ variable", "@", `"warpstep.managed"`, forms(managedVariable)})
}

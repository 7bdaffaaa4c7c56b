package llvm

import (
	"fmt"
	"regexp"
	"strings"
)

// Clang 19 has no __grid_constant__, though its back end does. Our header spells it
// as an annotation, which is turned here into the metadata that the back end reads.
// Without that a tensor map is copied to local memory, where the TMA cannot use it.
var (
	wholeFunction = regexp.MustCompile(`(?ms)^define [^@\n]*(@[\w.$]+)\((.*?)\{\n.*?^\}`)
	parameter     = regexp.MustCompile(` (%[\w.]+)[,)]`)
	annotation    = regexp.MustCompile(`(?m)^  call void @llvm\.var\.annotation[\w.]*\(ptr (%[\w.]+),.*\n`)
)

func markGridConstants(ir string) string {
	if !strings.Contains(ir, `c"grid_constant\00"`) {
		return ir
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
		if kernel := function[1] + `, !"kernel", i32 1`; len(marked) > 0 {
			ir = strings.Replace(ir, kernel, kernel+`, !"grid_constant", !{`+strings.Join(marked, ", ")+"}", 1)
		}
	}
	return annotation.ReplaceAllString(ir, "")
}

// warpSize is only declared, so that no array can take it for its length: nvcc refuses that.
var warpSize = regexp.MustCompile(`(?m)^@warpSize = external .*?(addrspace\(\d\)) \w+ i32`)

func defineWarpSize(ir string) string {
	return warpSize.ReplaceAllString(ir, "@warpSize = internal $1 constant i32 32")
}

package llvm

import (
	"fmt"
	"regexp"
	"strings"
)

// clang has no attribute for __managed__, so our headers put such variables in a
// section, which PTX would lose. The back end does know an annotation for them.
var managedVariable = regexp.MustCompile(`(?m)^(@\S+) = .*, section "warpstep\.managed"`)

func markManaged(ir string) string {
	const firstFreeNode = 1 << 30
	var marks strings.Builder
	for i, m := range managedVariable.FindAllStringSubmatch(ir, -1) {
		fmt.Fprintf(&marks, "!nvvm.annotations = !{!%d}\n!%[1]d = !{ptr addrspace(1) %s, !\"managed\", i32 1}\n", firstFreeNode+i, m[1])
	}
	return ir + marks.String()
}

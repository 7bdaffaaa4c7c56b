package toolchain

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"warpstep/kernels/toolchain/sass"
)

// cubinFile is where nvcc puts what it assembles from ptxFile.
const cubinFile = "warpstep-main.cubin"

// findAssembler gives the ptxas for clang's PTX, or "" if none is installed.
func findAssembler() string {
	if paths := Family("ptxas").installed(); len(paths) > 0 {
		return paths[0]
	}
	return ""
}

// assemblerKey changes when ptxas is installed, removed or upgraded.
func assemblerKey() string {
	if info, err := os.Stat(findAssembler()); err == nil {
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	return ""
}

// withAssembly adds to PTX a record of how ptxas merged its shared accesses. Without
// one the simulator predicts that, so a ptxas that is missing, or too old for the
// PTX, is no error.
func (c *Compiler) withAssembly(ctx context.Context, dir, text string) (string, error) {
	if !strings.Contains(text, ".shared") {
		return text, nil
	}
	if c.Family == Clang { // nvcc has assembled it already
		assembler, arch := findAssembler(), Hopper.String()
		if assembler == "" {
			return text, nil
		}
		if hopperOnly.MatchString(text) {
			arch += "a"
		}
		if err := writeFiles(dir, map[string]string{ptxFile: text}); err != nil {
			return "", err
		}
		if _, err := run(ctx, dir, []string{"TMPDIR=" + dir}, assembler, "-arch="+arch, "-o", cubinFile, ptxFile); err != nil {
			return text, context.Cause(ctx)
		}
	}
	if cubin, err := ReadLimited(filepath.Join(dir, cubinFile), MaxObjectBytes); err == nil {
		if annotated, err := sass.Annotate(text, cubin); err == nil && len(annotated) <= MaxPTXBytes {
			return annotated, nil
		}
	}
	return text, nil
}

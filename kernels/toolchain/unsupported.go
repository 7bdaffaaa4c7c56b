package toolchain

import (
	"fmt"
	"regexp"

	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// What a full CUDA installation or a course's machine has, and we may not.
var (
	missingHeader = regexp.MustCompile(`^'?([^\s:']+?)(?:: No such file or directory|' file not found)`)
	libraryHeader = regexp.MustCompile(`^(?:cu(?:da|blas|rand|fft|sparse|solver|dnn|tensor|pti|Complex)|nccl|npp|nv[A-Za-z]|helper_|` +
		`cooperative_groups|sm_\d|(?:device|driver|host|texture|surface|vector|channel|common|math)_(?:\w+_)?(?:functions|types|defines|config|descriptor)\.h|` +
		`(?:crt|nv|thrust|cub|cute|cutlass|GL|opencv2|torch|ATen|Eigen|boost)/|(?:mpi|omp|wb|cblas|mkl|[Ww]indows|conio)\.h)`)

	missingName = regexp.MustCompile(`^(?:identifier "(\w+)" is undefined|(?:use of undeclared identifier|unknown type name) '(\w+)')`)
	// The stand-in headers declare only part of these. Any other name that the
	// compiler does not know is a typo of the author's.
	standInName = regexp.MustCompile(`^(?:cublas[A-Z]|CUBLAS_|sdk[A-Z])`)
	// runtimeName is a function that was declared, but that nothing defines.
	runtimeName = regexp.MustCompile(`^(?:(?:__)?cu(?:da|blas|rand|fft|sparse|solver|dnn)?|nccl|npp|nv(?:tx|ml|rtc|jpeg|shmem|Jit|PTX)|gl(?:ut|fw|ew))[A-Z_a-z]*?[A-Z_]|` +
		`^(?:omp|MPI|cblas|LAPACKE)_|^gl[A-Z]`)
)

// How the compilers refuse a launch from a kernel, or a call of the runtime that only serves one.
var (
	kernelLaunches = regexp.MustCompile(`^kernel launch from __device__ or __global__ functions|^Unresolved extern function '(?:__)?cuda[A-Z]|` +
		`^reference to __global__ function '.*' in __(?:global|device)__ function|^use of undeclared identifier cudaLaunchDevice`)
	deviceRuntime = regexp.MustCompile(`^cuda(?:Malloc|Free|Mem(?:cpy|set)(?:[23]D)?Async|(?:Get|PeekAt)LastError|GetError(?:Name|String)|` +
		`Stream(?:CreateWithFlags|Destroy|WaitEvent)|Event(?:CreateWithFlags|Record|Destroy)|GetDevice(?:Count)?|DeviceGet\w+|FuncGetAttributes)$`)
)

func dynamicParallelism(at ptx.Position) finding.Finding {
	return finding.Finding{
		Kind: finding.Unsupported, Position: at,
		Message: "warpstep cannot run dynamic parallelism: launches from a kernel, and a kernel's other calls of the CUDA runtime.",
		Fix:     "To check this code here, make these launches and calls from the host.",
	}
}

// markUnsupported turns a compile error into an unsupported finding if it comes from a header or a name that we lack.
func markUnsupported(f finding.Finding) finding.Finding {
	if m := missingHeader.FindStringSubmatch(f.Message); m != nil && libraryHeader.MatchString(m[1]) {
		f.Kind, f.Message = finding.Unsupported, fmt.Sprintf("The header %s is not installed, and warpstep has no stand-in for it.", m[1])
		f.Fix = "If nothing uses it, remove the #include. If you have it, name its folder with -I."
	}
	if name := captured(missingName, f.Message); standInName.MatchString(name) {
		f.Kind, f.Message = finding.Unsupported, Lacks(name)
	}
	return f
}

// Lacks is the message for a name that the stand-in does not define.
func Lacks(name string) string {
	return fmt.Sprintf("warpstep's stand-in for CUDA does not have %s.", name)
}

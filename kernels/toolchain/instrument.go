package toolchain

// A user's host code is instrumented as for ThreadSanitizer: it calls a function before
// each load and store. The Runtime of a ProgramRequest defines those functions.
// Headers are not told, and nor may they fortify memcpy and the like, which would rename them.
const (
	gccInstrumentation = "-Xcompiler=-fsanitize=thread,-Wno-tsan,-U__SANITIZE_THREAD__,-U_FORTIFY_SOURCE,-fno-builtin-memcpy,-fno-builtin-memset"
	// gcc before 11 refuses these. A volatile access then counts as a plain one.
	gccInstrumentationOptions = "-Xcompiler=--param=tsan-distinguish-volatile=1,--param=tsan-instrument-func-entry-exit=0"
)

var clangInstrumentation = []string{
	"-fsanitize=thread", "-fno-sanitize-thread-func-entry-exit", "-mllvm", "-tsan-distinguish-volatile", "-U_FORTIFY_SOURCE",
	"-mllvm", "-tsan-instrument-read-before-write",
}

func (u *unit) instrumented() bool { return u.product == cudaObject || u.product == cObject }

package toolchain

import (
	"cmp"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"warpstep/kernels/scratch"
)

//go:embed headers
var headers embed.FS

// headerDir is where our headers lie while a compiler runs, within its folder.
// It is searched last, so a course's own helper_cuda.h wins.
const headerDir = "warpstep/include"

// cudaDir holds what clang gets in place of CUDA's headers. It is searched first.
const cudaDir = "warpstep/cuda/include"

// prelude is read before each CUDA file.
const prelude = "#include <warpstep_prelude.h>\n"

// writeHeaders puts those of our headers that the compiler needs in its folder.
func (c *Compiler) writeHeaders(dir string) error {
	err := writeHeaderSet(dir, headerDir, "standin")
	if err == nil && c.Family == Clang {
		err = cmp.Or(writeHeaderSet(dir, cudaDir, "clang"), writeFiles(dir, map[string]string{emptyFile: ""}))
	}
	if err == nil && !c.OpenMP() {
		err = writeHeaderSet(dir, cudaDir, "serial")
	}
	return err
}

// writeHeaderSet copies one of the folders under headers/.
func writeHeaderSet(dir, under, set string) error {
	files, err := fs.Sub(headers, "headers/"+set)
	if err != nil {
		return err
	}
	return scratch.Unusable(os.CopyFS(filepath.Join(dir, under), files))
}

// headersDigest changes when any of our headers does.
var headersDigest = sync.OnceValue(func() string {
	var all []byte
	_ = fs.WalkDir(headers, ".", func(path string, _ fs.DirEntry, err error) error { // embedded files are always readable
		text, _ := headers.ReadFile(path)
		all = append(append(all, path...), text...)
		return err
	})
	return digest(all)
})

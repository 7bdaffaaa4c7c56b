package author

import (
	"archive/zip"
	"bytes"
	"context"
	"debug/elf"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"warpstep/kernels/toolchain"
	"warpstep/lessons/grading/assignment"
)

// Platform is where a package is graded.
type Platform string

// The platforms. All but the students' own machines have a folder of files under platform/.
const (
	Gradescope   Platform = "gradescope"
	PrairieLearn Platform = "prairielearn"
	Students     Platform = "students"
)

// Platforms lists them all.
var Platforms = []Platform{Gradescope, PrairieLearn, Students}

// layout is where a package keeps the assignment and the program, and what else its platform needs.
type layout struct {
	secrets, image string
	scripts        []string
}

// PrairieLearn's image may be public, so its assignment goes with the question.
var layouts = map[Platform]layout{
	Gradescope:   {"assignment", ".", []string{"setup.sh", "install.sh", "run_autograder"}},
	PrairieLearn: {"question/tests", "image", []string{"image/Dockerfile", "image/install.sh", "image/entrypoint", "question/info.json"}},
}

var (
	//go:embed platform
	platformFiles embed.FS
	//go:embed platform/install.sh
	installScript string
)

// Package is a zip for the platform. All but the students' hold the whole assignment, and the program.
func Package(ctx context.Context, a *assignment.Assignment, platform Platform, program string, compiler toolchain.Choice) (_ []byte, err error) {
	var files assignment.Files
	if platform == Students {
		files, err = handout(ctx, a, compiler)
	} else {
		files, err = autograder(a, platform, program)
	}
	if err != nil {
		return nil, err
	}
	return archive(files)
}

func autograder(a *assignment.Assignment, platform Platform, program string) (assignment.Files, error) {
	binary, err := os.ReadFile(program)
	if err != nil {
		return nil, err
	}
	if err := checkProgram(binary); err != nil {
		return nil, fmt.Errorf("%s %w. Name one that will with --program: a release's for Linux on amd64, or\n  CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go build -o warpstep-linux ./cmd/warpstep", program, err)
	}
	secrets, image := layouts[platform].secrets, layouts[platform].image
	files := assignment.Files{path.Join(image, "warpstep"): string(binary), path.Join(image, "install.sh"): installScript}
	for name, text := range a.OwnFiles() {
		files[path.Join(secrets, name)] = text
	}
	fill := strings.NewReplacer("@UUID@", uuid.NewString(), "@NAME@", a.Name, "@FILE@", strings.Join(a.StudentFiles(), ","), "@SECONDS@", fmt.Sprint(min(600, 5*a.Limits.Seconds)))
	root := path.Join("platform", string(platform))
	return files, fs.WalkDir(platformFiles, root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			text, _ := platformFiles.ReadFile(name) // it is embedded
			files[strings.TrimPrefix(name, root+"/")] = fill.Replace(string(text))
		}
		return err
	})
}

func archive(files assignment.Files) ([]byte, error) {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()}
		if header.SetMode(0o644); strings.HasPrefix(files[name], "#!") || strings.HasPrefix(files[name], elf.ELFMAG) {
			header.SetMode(0o755)
		}
		entry, err := w.CreateHeader(header)
		if err == nil {
			_, err = io.WriteString(entry, files[name])
		}
		if err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return b.Bytes(), err
}

// newestLibc is the minor version of Ubuntu 22.04's C library.
const newestLibc = 35

func checkProgram(binary []byte) error {
	file, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil || file.Machine != elf.EM_X86_64 {
		return errors.New("will not run on x86-64 Linux")
	}
	symbols, _ := file.ImportedSymbols() // a static program has none
	for _, symbol := range symbols {
		var minor int
		if _, err := fmt.Sscanf(symbol.Version, "GLIBC_2.%d", &minor); err == nil && minor > newestLibc {
			return fmt.Errorf("will not run on Ubuntu 22.04, since it needs %s", symbol.Version)
		}
	}
	return nil
}

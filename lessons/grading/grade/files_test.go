package grade

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"warpstep/lessons/grading/assignment"
)

func tarred(t *testing.T, files map[string]string) string {
	t.Helper()
	var b bytes.Buffer
	compressed := gzip.NewWriter(&b)
	w := tar.NewWriter(compressed)
	_ = w.WriteHeader(&tar.Header{Name: "link.cu", Typeflag: tar.TypeSymlink, Linkname: "solution.cu"})
	for name, text := range files {
		_ = w.WriteHeader(&tar.Header{Name: strings.ReplaceAll(name, `\`, "/"), Size: int64(len(text))})
		_, _ = io.WriteString(w, text)
	}
	if err := errors.Join(w.Close(), compressed.Close()); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func zipped(t *testing.T, files map[string]string) string {
	t.Helper()
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for name, text := range files {
		entry, _ := w.Create(name)
		_, _ = io.WriteString(entry, text)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestUnpacking(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  string // the names and texts, or part of the error
	}{
		"a way out":        {map[string]string{"../../hw.cu": "a", `..\..\x.h`: "b", "/etc/y.h": "c"}, "hw.cu: etc/y.h=c hw.cu=a x.h=b"},
		"from a Mac":       {map[string]string{"hw/HW.CU": "a", "__MACOSX/hw/._HW.CU": "b", "hw/.DS_Store": "c"}, "hw/HW.CU: hw/HW.CU=a"},
		"the named one":    {map[string]string{"hw.cu": "a", "old.cu": "b"}, "hw.cu: hw.cu=a old.cu=b"},
		"from Notepad":     {map[string]string{"hw.cu.TXT": "a", "old.cu": "b"}, "hw.cu: hw.cu=a old.cu=b"},
		"a large report":   {map[string]string{"./hw.cu": "a", "report.pdf": strings.Repeat(" ", 2*maxSourceBytes)}, "hw.cu: hw.cu=a"},
		"pasted":           {map[string]string{"x.cu": "a\u00a0b"}, "x.cu: x.cu=a b"},
		"UTF-16":           {map[string]string{"x.cu": "\xff\xfea\x00"}, "x.cu: x.cu=a"},
		"a shell's words":  {map[string]string{"$(x)\".cu": "a"}, "_(x)_.cu: _(x)_.cu=a"},
		"two candidates":   {map[string]string{"a.cu": "", "b.cu": ""}, ".cu might be meant"},
		"a signed starter": {map[string]string{"hw.cu": "// by Ada\nto do", "mine.cu": "a"}, ".cu might be meant"},
		"only our main":    {map[string]string{"main.cu": "a"}, "it holds no hw.cu, only"},
		"no source":        {map[string]string{"report.pdf": ""}, "no .cu file"},
		"a bomb":           {map[string]string{"hw.cu": strings.Repeat(" ", maxSourceBytes+1)}, "exceeds the limit"},
	} {
		for _, s := range []Submission{Text("upload.zip", zipped(t, c.files)), Text("upload.tar.gz", tarred(t, c.files))} {
			if got := read(s); got != c.want && !strings.Contains(got, "error: ") || !strings.Contains(got, c.want) {
				t.Errorf("%s, in %s: %q", name, s.ID, got)
			}
		}
	}
}

// read lists what is written for the compiler, after the name of the file to grade.
func read(s Submission) string {
	g := Grader{Assignment: &assignment.Assignment{File: "hw.cu", Provided: []string{"lab.h", "main.cu"}, Starter: "s.cu", Files: assignment.Files{"s.cu": "to do\n"}}, headers: assignment.Files{"lab.h": "", "include/gemm.h": ""}}
	files, main, err := g.read(s)
	if err != nil {
		return "error: " + err.Error()
	}
	parts := []string{main + ":"}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		parts = append(parts, file+"="+files[file])
	}
	return strings.Join(parts, " ")
}

// zeros has no end.
type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestEndlessFilesAreRefused(t *testing.T) {
	for name, want := range map[string]error{"hw.cu": errSources, "hw.zip": errArchives} {
		if got := read(Submission{Files: []File{{Name: name, Open: func() (io.ReadCloser, error) { return io.NopCloser(zeros{}), nil }}}}); !strings.Contains(got, want.Error()) {
			t.Errorf("%s: %v", name, got)
		}
	}
}

// uploads makes files from "name=text", or from "name<origin=text".
func uploads(files ...string) (all []File) {
	for _, file := range files {
		name, text, _ := strings.Cut(file, "=")
		f := inMemory("", []byte(text))
		f.Name, f.Origin, _ = strings.Cut(name, "<")
		all = append(all, f)
	}
	return all
}

func TestNoSilentChoice(t *testing.T) {
	archive := "hw.zip=" + zipped(t, map[string]string{"hw.cu": "zipped"})
	for want, files := range map[string][]string{
		"error: any of hw.cu, hw.zip/hw.cu might be meant for hw.cu": {"hw.cu=loose", archive},
		"hw.cu: hw.cu=zipped": {"hw.cu=zipped", archive},
		"error: any of hw.cu, final.cu might be meant for hw.cu":  {"hw.cu=to do\r\n", "final.cu=done"},
		"error: any of hw-1.cu, hw-2.cu might be meant for hw.cu": {"hw.cu<hw-1.cu=a", "hw.cu<hw-2.cu=b"},
		"error: any of x.h, x-1.h might be meant for x.h":         {`hw.cu=#include "x.h"`, "x.h=a", "x.h<x-1.h=b"},
		"error: any of a/x.h, b/x.h might be meant for x.h":       {`hw.cu=#include "x.h"`, "a/x.h=a", "b/x.h=b"},
		// Files that nothing includes may differ.
		`hw.cu: hw.cu=// #include "x.h" old.cu=d x.h=b`:                   {`hw.cu=// #include "x.h"`, "x.h=a", "x.h<x-1.h=b", "old.cu=c", "old.cu<old-1.cu=d"},
		"hw.cu: hw.cu=R\"(\n#include \"x.h\"\n)\" x.h=b":                  {"hw.cu=R\"(\n#include \"x.h\"\n)\"", "x.h=a", "x.h<x-1.h=b"},
		"hw.cu: hw.cu=#include \"x.h\"\n#include \"x-8.h\" x-8.h=b x.h=a": {"hw.cu=#include \"x.h\"\n#include \"x-8.h\"", "x.h=a", "x-8.h=b", "x.h<x-8.h=b"},
	} {
		if got := read(Submission{Files: uploads(files...)}); got != want {
			t.Errorf("%q, want %q", got, want)
		}
	}
}

func TestAChosenFileKeepsItsHeaders(t *testing.T) {
	files := uploads("broken.zip=x", "hw.zip="+zipped(t, map[string]string{"p/hw.cu": "a", "p/b.cu": "b", "p/x.h": "x"}), "b.cu=old")
	if got := read(Submission{Files: files, Chosen: uploads(`b.cu=#include "x.h"`)}); got != `b.cu: b.cu=#include "p/x.h" p/x.h=x` {
		t.Error(got)
	}
}

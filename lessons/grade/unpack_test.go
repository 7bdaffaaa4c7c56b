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
		"a way out":       {map[string]string{"../../hw.cu": "a", `..\..\x.h`: "b", "/etc/y.h": "c"}, "hw.cu: etc/y.h=c hw.cu=a x.h=b"},
		"from a Mac":      {map[string]string{"hw/HW.CU": "a", "__MACOSX/hw/._HW.CU": "b", "hw/.DS_Store": "c"}, "hw/HW.CU: hw/HW.CU=a"},
		"the named one":   {map[string]string{"hw.cu": "a", "old.cu": "b"}, "hw.cu: hw.cu=a old.cu=b"},
		"from Notepad":    {map[string]string{"hw.cu.TXT": "a", "old.cu": "b"}, "hw.cu: hw.cu=a old.cu=b"},
		"a large report":  {map[string]string{"./hw.cu": "a", "report.pdf": strings.Repeat(" ", 2*maxSourceBytes)}, "hw.cu: hw.cu=a"},
		"pasted":          {map[string]string{"x.cu": "a\u00a0b"}, "x.cu: x.cu=a b"},
		"UTF-16":          {map[string]string{"x.cu": "\xff\xfea\x00"}, "x.cu: x.cu=a"},
		"a shell's words": {map[string]string{"$(x)\".cu": "a"}, "_(x)_.cu: _(x)_.cu=a"},
		"two candidates":  {map[string]string{"a.cu": "", "b.cu": ""}, "any of a.cu, b.cu might be meant"},
		"no source":       {map[string]string{"report.pdf": ""}, "no .cu file"},
		"a bomb":          {map[string]string{"hw.cu": strings.Repeat(" ", maxSourceBytes+1)}, "passes the limit"},
	} {
		for _, s := range []Submission{Text("upload.zip", zipped(t, c.files)), Text("upload.tar.gz", tarred(t, c.files))} {
			files, main, err := s.read("hw.cu")
			parts := []string{main + ":"}
			for _, file := range slices.Sorted(maps.Keys(files)) {
				parts = append(parts, file+"="+files[file])
			}
			if got := strings.Join(parts, " "); got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
				t.Errorf("%s, in %s: %q, %v", name, s.ID, got, err)
			}
		}
	}
}

// zeros has no end.
type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestEndlessFilesAreRefused(t *testing.T) {
	for name, want := range map[string]error{"hw.cu": errSources, "hw.zip": errArchives} {
		if _, err := unpack([]File{{name, func() (io.ReadCloser, error) { return io.NopCloser(zeros{}), nil }}}); !errors.Is(err, want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTwoFilesOfOneName(t *testing.T) {
	s := Text("hw.cu", "loose")
	for text, differs := range map[string]bool{"loose": false, "zipped": true} {
		s.Files = append(s.Files[:1], Text("hw.zip", zipped(t, map[string]string{"hw.cu": text})).Files...)
		if _, _, err := s.read("hw.cu"); (err != nil) != differs {
			t.Errorf("%s: %v", text, err)
		}
	}
}

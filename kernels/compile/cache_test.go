package compile

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// cached tells a hit from a miss by leaving the compiler no time to run.
func cached(t *testing.T, c Compiler, req Request) bool {
	t.Helper()
	c.TimeLimit = 0
	_, err := c.Compile(t.Context(), req)
	return err == nil
}

func TestCacheFollowsContent(t *testing.T) { eachFamily(t, cacheFollowsContent) }

func cacheFollowsContent(t *testing.T, c *Compiler) {
	t.Helper()
	req := Request{File: "k.cu", Includes: []string{"a b#$"}}
	write(t, "k.cu", "#include \"value.h\"\n"+fill)
	write(t, "a b#$/value.h", "#define VALUE 111\n")
	wantPTX(t, c, req, " 111;")
	write(t, "a b#$/value.h", "#define VALUE 111\n")
	if !cached(t, *c, req) {
		t.Error("saving a file unchanged lost the entry")
	}

	newer := *c
	newer.Version += ".1"
	if cached(t, newer, req) {
		t.Error("another compiler got the entry")
	}
	for _, other := range []Request{
		{File: "k.cu"},
		{File: "k.cu", Includes: req.Includes, Arch: 80},
		{File: "k.cu", Includes: req.Includes, Defines: []string{"X"}},
		{File: "k.cu", Includes: req.Includes, Instance: "fill"},
	} {
		if cached(t, *c, other) {
			t.Errorf("%+v got the entry", other)
		}
	}

	write(t, "a b#$/value.h", "#define VALUE 222\n")
	wantPTX(t, c, req, " 222;")
	write(t, "value.h", "#define VALUE 333\n") // found first from now on
	wantPTX(t, c, req, " 333;")
	write(t, "k.cu", "#include \"helper_timer.h\"\n#ifndef VALUE\n#define VALUE 555\n#endif\n"+fill)
	wantPTX(t, c, req, " 555;")
	write(t, "helper_timer.h", "#define VALUE 666\n") // in place of our stand-in
	if got := wantPTX(t, c, req, " 666;").Headers; !slices.Equal(got, []string{"helper_timer.h"}) {
		t.Errorf("its own headers are %q", got)
	}
	write(t, "k.cu", "#define VALUE 444\n"+fill)
	wantPTX(t, c, req, " 444;")
}

func TestCacheTroubleIsHarmless(t *testing.T) {
	c := nvcc(t)
	req := Request{File: "k.cu", Defines: []string{"VALUE=111"}}
	write(t, "k.cu", fill)
	wantPTX(t, c, req)
	entries, _ := filepath.Glob(filepath.Join(c.CacheDir, "*"))
	if len(entries) != 1 {
		t.Fatalf("the cache holds %v", entries)
	}
	sound, err := os.ReadFile(entries[0])
	if err != nil {
		t.Fatal(err)
	}
	for _, damaged := range [][]byte{nil, sound[:len(sound)/2], bytes.Replace(sound, []byte(" 111;"), []byte(" 112;"), 1)} {
		write(t, entries[0], string(damaged))
		if cached(t, *c, req) {
			t.Errorf("a damaged entry of %d bytes was used", len(damaged))
		}
	}
	c.CacheDir = filepath.Join("k.cu", "cannot be made")
	wantPTX(t, c, req, " 111;")
}

func TestFileSavedWhileCompilingIsNotCached(t *testing.T) {
	c := nvcc(t)
	req := Request{File: "k.cu", Defines: []string{"VALUE=1"}}
	write(t, "k.cu", fill)
	if err := os.Chtimes("k.cu", time.Time{}, time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	wantPTX(t, c, req)
	if cached(t, *c, req) {
		t.Error("it was cached")
	}
}

package toolchain

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

func TestCacheSeesNewHeaders(t *testing.T) {
	c := fresh(t, Clang)
	req := Request{File: "k.cu", Includes: []string{"first", "second"}}
	for _, test := range []struct{ source, arrives string }{
		{`#include "sub/outer.h"`, "sub/value.h"}, // beside the header that includes it
		{`#include "deep/value.h"`, "first/deep/value.h"},
		{"#if __has_include(\"extra.h\")\n#include \"extra.h\"\n#endif", "extra.h"},
		{"#if __has_include(<tuned/extra.hpp>)\n#define VALUE 222\n#endif", "second/tuned/extra.hpp"},
		{"#define NAME \"named.h\"\n#if __has_include(NAME)\n#define VALUE 222\n#endif", "named.h"},
		{`#include "stdio.h"`, "stdio.h"},
		{"#include <cerrno>", "first/errno.h"}, // which only a system header includes
	} {
		t.Chdir(t.TempDir())
		write(t, "k.cu", test.source+"\n#ifndef VALUE\n#define VALUE 111\n#endif\n"+fill)
		for _, empty := range []string{"first/deep/other.h", "second/value.h", "second/deep/value.h", "second/tuned/other.h"} {
			write(t, empty, "")
		}
		write(t, "sub/outer.h", "#include \"value.h\"\n")
		wantPTX(t, c, req, " 111;")
		if cached(t, *c, req) == strings.Contains(test.source, "NAME") {
			t.Errorf("%q: wrongly cached, or wrongly not", test.source)
		}
		if write(t, test.arrives, "#define VALUE 222\n"); cached(t, *c, req) {
			t.Errorf("%q: %s went unseen", test.source, test.arrives)
		}
	}
}

func TestCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	dir := t.TempDir()
	var entries []entry
	for i := range 3 {
		e := entry(filepath.Join(dir, digest([]byte{byte(i)})))
		e.store(&Result{PTX: strings.Repeat("x", 10000)}, nil, time.Now())
		if err := os.Chtimes(string(e), time.Time{}, time.Now().Add(time.Duration(i-9)*time.Hour)); err != nil {
			t.Fatal(err)
		}
		entries = append(entries, e)
	}
	entries[0].load()
	if trim(dir, 25000); entries[0].load() == nil || entries[1].load() != nil || entries[2].load() == nil {
		t.Error("the wrong entries were kept")
	}
}

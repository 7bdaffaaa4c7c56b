package tuning

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"warpstep/kernels/builtin"
	"warpstep/kernels/problem/gemm"
	"warpstep/sim/card"
)

var (
	pipelined, _ = builtin.Find("pipelined")
	size         = gemm.Cube(300)
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func saved(t *testing.T) (s Store, path string) {
	t.Helper()
	s = Store{t.TempDir() + "/new"}
	check(t, s.Save(pipelined, Winner{Card: "A/../card", Size: size.Generic(), Variant: "16x128x32"}))
	return s, s.Path("A/../card", "pipelined", size.Generic())
}

func TestAWinnerIsForOneCardAndSize(t *testing.T) {
	s, _ := saved(t)
	w, err := s.Load("A/../card", "pipelined", size.Generic())
	check(t, err)
	tuned, err := w.Target(card.H100().Properties)
	check(t, err)
	if plan, _ := tuned.Plan(size.Generic(), card.H100().Properties); plan[0].Kernel != "gemm_16x128x32" {
		t.Errorf("got %v", plan)
	}
	_, otherCard := s.Load("card", "pipelined", size.Generic())
	_, otherSize := s.Load("A/../card", "pipelined", gemm.Cube(301).Generic())
	if !errors.Is(otherCard, fs.ErrNotExist) || !errors.Is(otherSize, fs.ErrNotExist) {
		t.Errorf("got %v and %v", otherCard, otherSize)
	}
	check(t, s.Forget(w))
	if left, err := s.List(); len(left) > 0 || err != nil {
		t.Errorf("got %v, %v", left, err)
	}
}

func TestEditedFiles(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{"{", "\ufeff{\r", ""},
		{"}", "", "damaged"},
		{"300x300x300", "30x30x30", "damaged"},
		{`"version": 1`, `"version": 2, "size": 5`, "newer"},
		{`"digest": "`, `"digest": "0`, "another version"},
		{"16x128x32", "1x1x1", "no variant"},
		{`"date"`, `"build": {}, "date"`, "not legal"},
	} {
		s, path := saved(t)
		data, err := os.ReadFile(path)
		check(t, err)
		check(t, os.WriteFile(path, []byte(strings.Replace(string(data), test.old, test.new, 1)), 0o600))
		w, err := s.Load("A/../card", "pipelined", size.Generic())
		if err == nil {
			_, err = w.Target(card.H100().Properties)
		}
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q: got %v", test.new, err)
		}
		err = s.Save(pipelined, Winner{Card: "A/../card", Size: size.Generic()})
		if (err != nil) != (test.want == "newer") {
			t.Errorf("%q: saving over it gave %v", test.new, err)
		}
	}
}

func TestACompiledWinnerThatWasCutShort(t *testing.T) {
	whole := ".version 8.4 .entry gemm() { ret; }"
	tile := pipelined.OtherTiles(size.Generic(), card.H100().Properties)[0]
	for text, want := range map[string]error{whole: nil, whole[:len(whole)-3]: errDamaged, whole[:12]: errDamaged} {
		build := builtin.Build{Tile: tile, PTX: text}
		w := Winner{Kernel: "pipelined", Size: size.Generic(), Digest: digestOf(pipelined), Build: &build}
		w.Variant = pipelined.TargetWith(build).Variants(size.Generic(), card.H100().Properties)[0].Name
		if _, err := w.Target(card.H100().Properties); !errors.Is(err, want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestNowhereToWrite(t *testing.T) {
	_, file := saved(t)
	for _, s := range []Store{{}, {file + "/tuned"}} {
		_, unloaded := s.Load("card", "pipelined", size.Generic())
		winners, unlisted := s.List()
		if unsaved := s.Save(pipelined, Winner{Card: "card", Size: size.Generic()}); unsaved == nil || !errors.Is(unloaded, fs.ErrNotExist) || unlisted != nil || winners != nil {
			t.Errorf("%q: got %v, %v and %v", s.Folder, unsaved, unloaded, unlisted)
		}
	}
}

package screentest

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/exp/golden"

	"warpstep/visual/internal/canvas"
)

// Sizes are the terminals that golden views hold.
var Sizes = [][2]int{{80, 24}, {120, 40}, {200, 50}}

var themes = []struct {
	name string
	make func() *canvas.Theme
}{{"dark", canvas.Dark}, {"light", canvas.Light}, {"mono", canvas.Monochrome}}

// Golden compares the screen's text and its looks, at each of the Sizes, with the
// file in testdata that is named after the test. `go test -update` rewrites the file.
func (d *Driver) Golden() {
	d.tb.Helper()
	var views strings.Builder
	d.atEachSize(func() { fmt.Fprintf(&views, "== %s\n%s", d.looks(d.tb.Name()), d.Text()) })
	golden.RequireEqual(d.tb, views.String())
}

func (d *Driver) atEachSize(do func()) {
	defer d.Resize(d.width, d.height)
	for _, size := range Sizes {
		d.Resize(size[0], size[1])
		do()
	}
}

// looks has a checksum of what the terminal is sent in each theme. If WARPSTEP_PICTURES
// names a folder, it also saves each there as SVG, for a person to look at.
func (d *Driver) looks(name string) string {
	d.tb.Helper()
	words := []string{fmt.Sprintf("%d×%d", d.width, d.height)}
	for _, theme := range themes {
		words = append(words, fmt.Sprintf("%s %08x", theme.name, crc32.ChecksumIEEE([]byte(d.frame.ANSI(theme.make())))))
		if folder := os.Getenv("WARPSTEP_PICTURES"); folder != "" {
			file := fmt.Sprintf("%s-%d-%s.svg", strings.ReplaceAll(name, "/", "-"), d.width, theme.name)
			if err := os.WriteFile(filepath.Join(folder, file), []byte(d.frame.SVG(theme.make())), 0o600); err != nil {
				d.tb.Fatal(err)
			}
		}
	}
	return strings.Join(words, " ")
}

// Album holds more screens than their text could be kept for: a line of checksums for each.
type Album struct{ lines strings.Builder }

// Add takes the screen as it is.
func (a *Album) Add(d *Driver, name string) {
	d.tb.Helper()
	fmt.Fprintln(&a.lines, name, d.looks(name))
}

// AddSizes takes the screen at each of the Sizes.
func (a *Album) AddSizes(d *Driver, name string) {
	d.tb.Helper()
	d.atEachSize(func() { a.Add(d, name) })
}

// Golden is Driver.Golden for the album.
func (a *Album) Golden(tb testing.TB) {
	tb.Helper()
	golden.RequireEqual(tb, a.lines.String())
}

// Fills fails the test if a large screen leaves more than a quarter of its rows blank in one stretch.
func (d *Driver) Fills() *Driver {
	d.tb.Helper()
	if d.height > Sizes[0][1] && strings.Contains(d.frame.ANSI(canvas.Dark()), strings.Repeat("\n", d.height/4+2)) {
		d.tb.Errorf("much of the screen is blank:\n%s", d.frame)
	}
	return d
}

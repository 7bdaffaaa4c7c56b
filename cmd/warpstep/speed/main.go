//go:build linux

// Command speed times warpstep as a user runs it, and prints the tables of
// docs/speed.md. `make speed` builds what it needs, and starts it.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

var (
	built = flag.String("built", ".build/speed", "the `folder` with warpstep, warpstep-portable and peer")
	files = flag.String("files", "cmd/warpstep/speed/testdata", "the `folder` with the kernels and programs")
	sizes = flag.String("sizes", "1024,2208", "the `sides` at which to compare cores; the second is ten times the work")
	busy  = flag.Bool("busy", false, "report processor time, since other work makes the clock useless")
)

var parts = map[string]func(){
	"kernels": kernels, "portable": portable, "scaling": scaling, "shapes": shapes,
	"oclgrind": oclgrind, "styles": styles, "mistakes": mistakes, "features": features, "gpu": onGPU,
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	*built = must(filepath.Abs(*built))
	check(os.Chdir(*files))
	for _, name := range flag.Args() {
		if parts[name] == nil {
			log.Fatalf("there is no part called %q", name)
		}
	}
	for _, name := range flag.Args() {
		parts[name]()
	}
}

// check ends the command at any failure: a run that went wrong has no speed.
func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func table(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n", title)
	row(columns...)
	fmt.Println("|" + strings.Repeat(" --- |", len(columns)))
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func seconds(s float64) string { return fmt.Sprintf("%.3f", s) }

func times(ratio float64) string { return fmt.Sprintf("%.2f×", ratio) }

// flagged makes a figure bold unless it meets its target.
func flagged(figure string, met bool) string {
	if met {
		return figure
	}
	return "**" + figure + "**"
}

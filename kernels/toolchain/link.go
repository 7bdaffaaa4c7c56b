package toolchain

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"warpstep/kernels/scratch"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// linkFlags name each file in full, since a -L would also offer the compiler the
// system's C library in place of its own. What the files need is left to the loader.
func (l Library) linkFlags() (flags []string) {
	for _, file := range l.Files {
		flags = append(flags, "-Xlinker", file, "-Xlinker", "-rpath", "-Xlinker", filepath.Dir(file))
	}
	if len(flags) > 0 && runtime.GOOS == "linux" {
		flags = append(flags, "-Xlinker", "--allow-shlib-undefined")
	}
	return flags
}

// The linker's output.
const executableFile = "program"

// linkOnce remembers the last executable that was made of these files.
func (c *Compiler) linkOnce(ctx context.Context, units []*unit, results []*Result, libraries []string) (*Result, error) {
	var names, objects []string
	for i, u := range units {
		names, objects = append(names, string(c.entry(u))), append(objects, digest(results[i].Object))
	}
	entry := c.entryFor(append(names, libraries...))
	if result := entry.load(); result != nil && slices.Equal(result.LinkedFrom, objects) {
		return result, nil
	}
	ctx, cancel := c.limit(ctx, "linking "+units[0].File)
	defer cancel()
	result, err := c.link(ctx, units[0], results, libraries)
	if err == nil && len(result.Findings) == 0 {
		result.LinkedFrom = objects
		entry.store(result, nil, time.Now())
	}
	return result, err
}

func (c *Compiler) link(ctx context.Context, first *unit, results []*Result, libraries []string) (*Result, error) {
	dir, remove, err := scratch.Folder()
	if err != nil {
		return nil, err
	}
	defer remove()
	var objects []string
	for i, result := range results {
		objects = append(objects, fmt.Sprintf("%d.o", i))
		if err := writeFiles(dir, map[string]string{objects[i]: string(result.Object)}); err != nil {
			return nil, err
		}
	}
	flags := nvccLinkFlags
	if c.Family == Clang {
		flags = c.clangLinkFlags()
	}
	out, err := c.runIn(ctx, dir, first, slices.Concat(objects, libraries, flags, []string{"-o", executableFile})...)
	if err != nil {
		return c.linkFailure(first, out, err)
	}
	executable, err := ReadLimited(filepath.Join(dir, executableFile), MaxObjectBytes)
	return &Result{Object: executable, Debug: c.debugFile(ctx, dir)}, err
}

// How GNU's, LLVM's and Apple's linkers complain.
var (
	undefinedSymbol = regexp.MustCompile("undefined reference to [`'](.+?)'|undefined symbol: (.+)|^ +\"_?(.+)\", referenced from")
	repeatedSymbol  = regexp.MustCompile("multiple definition of [`'](.+?)'|duplicate symbol:? '?_?([^']+)")
	linkerPlace     = regexp.MustCompile(`(?:^|ld: )(/[^:]+):(\d+):`)
)

func (c *Compiler) linkFailure(u *unit, out string, err error) (*Result, error) {
	if err := c.notTheFiles(out, err); err != nil {
		return nil, err
	}
	var findings []finding.Finding
	for line := range strings.SplitSeq(out, "\n") {
		f := finding.Finding{Kind: finding.Compile, Position: ptx.Position{File: u.File}}
		if m := linkerPlace.FindStringSubmatch(line); m != nil {
			f.Position = u.position(m[1], m[2])
		}
		switch undefined, repeated := captured(undefinedSymbol, line), captured(repeatedSymbol, line); {
		case undefined == "main":
			return nil, fmt.Errorf("%w in %s", ErrNoMain, u.File)
		case runtimeName.MatchString(undefined) && !strings.Contains(undefined, "("): // theirs are C functions
			f.Kind, f.Message = finding.Unsupported, Lacks(strings.TrimSuffix(undefined, "_v2"))
		case undefined != "":
			f.Message, f.Fix = undefined+" is used, but none of the files defines it.", "Name all of the program's files: warpstep run main.cu other.cu"
		case repeated != "":
			f.Message, f.Fix = repeated+" is defined in more than one file.", "Leave out a file that another one includes."
		default:
			continue
		}
		if len(findings) < maxFindings && !slices.ContainsFunc(findings, func(seen finding.Finding) bool { return seen.Message == f.Message }) {
			findings = append(findings, f)
		}
	}
	if len(findings) == 0 {
		return nil, c.failed(out, err)
	}
	return &Result{Findings: findings}, nil
}

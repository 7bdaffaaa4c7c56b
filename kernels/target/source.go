package target

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"warpstep/kernels/expr"
	"warpstep/sim/device"
)

var (
	boundsPattern   = regexp.MustCompile(`__launch_bounds__\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)`)
	remarkPattern   = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?(?:\*/|$)`)
	constantPattern = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+(.+)$|\bconst(?:expr)?\s[\w\s]*?(\w+\s*=[^;{}]+);`)

	sharedPattern    = regexp.MustCompile(`__shared__\s([^;]+);`)
	qualifierPattern = regexp.MustCompile(`\b(?:(?:__align__|alignas)\s*\([^)]*\)|volatile\b|static\b)`)
	arrayPattern     = regexp.MustCompile(`(\w+)\s*((?:\[[^\]]+\]\s*){1,8})`)
	extentPattern    = regexp.MustCompile(`\[([^\]]+)\]`)
)

// Code is the source without comments and launch bounds. The patterns that are run
// over it only supply names and hints: the compiler has the last word on C++.
func (s Source) Code() string {
	return boundsPattern.ReplaceAllString(remarkPattern.ReplaceAllString(s.Text, " "), " ")
}

// Constants collects the whole-number macros and constants, after the given
// definitions, such as "TILE=32", and with the given arguments of a template.
func Constants(sources []Source, defines []string, arguments expr.Names) expr.Names {
	names := expr.Names{}
	maps.Copy(names, arguments)
	define := func(definition string) {
		name, text, _ := strings.Cut(definition, "=")
		name = strings.TrimSpace(name)
		if _, known := names[name]; !known {
			if value, ok := valueOf(text, names); ok {
				names[name] = value
			}
		}
	}
	for _, definition := range defines {
		define(definition)
	}
	for _, source := range slices.Backward(sources) { // headers come before the file that includes them
		for _, match := range constantPattern.FindAllStringSubmatch(source.Code(), -1) {
			define(match[1] + "=" + match[2])
			for declarator := range strings.SplitSeq(match[3], ",") {
				define(declarator)
			}
		}
	}
	return names
}

func valueOf(text string, names expr.Names) (int, bool) {
	e, err := expr.Parse(text)
	if err != nil {
		return 0, false
	}
	value, err := e(names)
	return value, err == nil
}

// SharedArrays reads the shapes of the __shared__ arrays with two or more
// dimensions. It leaves out those that their names and sizes cannot tell apart.
func SharedArrays(sources []Source, constants expr.Names) []device.Buffer {
	var all []device.Buffer
	for _, source := range sources {
		for _, match := range sharedPattern.FindAllStringSubmatch(source.Code(), -1) {
			all = append(all, declaredArrays(qualifierPattern.ReplaceAllString(match[1], ""), constants)...)
		}
	}
	shapes, ambiguous := map[device.Buffer]device.Buffer{}, map[device.Buffer]bool{}
	key := func(b device.Buffer) device.Buffer { return device.Buffer{Name: b.Name, Bytes: b.Bytes} }
	for _, b := range all {
		if other, seen := shapes[key(b)]; seen && other != b {
			ambiguous[key(b)] = true
		}
		shapes[key(b)] = b
	}
	return slices.DeleteFunc(all, func(b device.Buffer) bool { return b.Outer == "" || ambiguous[key(b)] })
}

// declaredArrays reads "float As[16][16], Bs[16][16]".
func declaredArrays(declaration string, constants expr.Names) (arrays []device.Buffer) {
	typeName := strings.TrimSpace(arrayPattern.Split(declaration, 2)[0])
	elementBytes, _ := valueOf(expr.SizeOf(typeName), constants)
	for _, match := range arrayPattern.FindAllStringSubmatch(declaration, -1) {
		b := device.Buffer{Name: match[1], Bytes: elementBytes, ElementBytes: elementBytes}
		for i, extent := range extentPattern.FindAllStringSubmatch(match[2], -1) {
			if i > 0 {
				b.Outer += "[" + strconv.Itoa(b.Columns) + "]"
			}
			b.Columns, _ = valueOf(extent[1], constants)
			b.Bytes *= b.Columns
		}
		if b.Bytes > 0 {
			arrays = append(arrays, b)
		}
	}
	return arrays
}

// PTXOf is the PTX without the kernels that are not named.
func (t *Target) PTXOf(kernels ...string) string {
	const entry = ".entry "
	var kept []string
	for i, text := range strings.Split(t.PTX, entry) {
		name, _, _ := strings.Cut(text, "(")
		if last := len(kept) - 1; i > 0 && !slices.Contains(kernels, strings.TrimSpace(name)) {
			_, after, _ := strings.Cut(text, "\n}")
			kept[last] = strings.TrimSuffix(kept[last], ".visible ") + after
		} else {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, entry)
}

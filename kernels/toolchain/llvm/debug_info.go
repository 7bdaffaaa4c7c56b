package llvm

import (
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

var (
	loadLine = pattern(`^  (%NAME) = load `)
	debugTag = pattern(`, !dbg (!\d+)`)
	lineZero = pattern(`(?m)^(!\d+) = (?:distinct )?!DILocation\(line: 0,`)

	locationSyntax = []syntax{
		{"a load", " ", " = load ", forms(loadLine)},
		{"an instruction's debug location", " ", "!dbg ", forms(debugTag)},
		{"a debug location", "!", "!DILocation(", forms(location, lineZero)},
	}
)

// locateHoistedLoads gives a source line back to the loads in optimized IR that have none.
// LLVM takes it from a load that it hoists out of a loop, and counts and findings
// would then go to whichever line came before. Its first use's line is the best left.
func locateHoistedLoads(ir string) (string, error) {
	if err := check(ir, locationSyntax...); err != nil {
		return "", err
	}
	noLine := map[string]bool{"": true}
	for _, m := range lineZero.FindAllStringSubmatch(ir, -1) {
		noLine[m[1]] = true
	}
	lines := strings.Split(ir, "\n")
	waiting := map[string][]int{} // by a value's name, the loads without a line that it comes from
	for i, line := range lines {
		if line == "}" {
			clear(waiting)
		}
		at := captured(debugTag, line)
		if load := captured(loadLine, line); load != "" && noLine[at] {
			waiting[load] = []int{i}
			continue
		}
		if len(waiting) == 0 {
			continue
		}
		var loads []int
		names := valueName.FindAllString(line, -1)
		for _, name := range names {
			loads = append(loads, waiting[name]...)
			delete(waiting, name)
		}
		if noLine[at] && len(loads) > 0 { // this was hoisted too
			waiting[names[0]] = loads
			continue
		}
		for _, load := range loads {
			lines[load] = debugTag.ReplaceAllString(lines[load], "") + ", !dbg " + at
		}
	}
	return strings.Join(lines, "\n"), nil
}

// Stacks carries inlined call stacks from the IR to the PTX. nvcc's PTX has them in
// its .loc directives, and findings cite them; they also tell apart two calls of one
// helper that holds a barrier. LLVM 21 and older leave them out. So each location's
// column is replaced by a key, which the PTX gives back.
type Stacks struct {
	nodes map[string]node // the IR's debug metadata, by name: "!12"
	keyed []node          // the location whose key is i+1
}

// node has those fields of a DILocation, a scope or a DIFile that a stack needs.
type node struct{ line, column, scope, inlinedAt, name, file, filename, directory string }

var (
	debugNode   = pattern(`(?m)^(!\d+) = (?:distinct )?!DI(?:Location|Subprogram|LexicalBlock|LexicalBlockFile|File)\((.*)\)$`)
	debugField  = pattern(`(\w+): ("[^"]*"|[^,]+)`)
	location    = pattern(`(?m)^(!\d+)( = (?:distinct )?!DILocation\(line: [1-9]\d*)(?:, column: \d+)?`)
	escapedByte = pattern(`\\([0-9A-F]{2})`)
	locLine     = pattern(`(?m)^\t\.loc\t(\d+) [1-9]\d* ([1-9]\d*).*\n`)
	anyLoc      = pattern(`^\t\.(?:loc\t\d+ \d+ \d+|local\b)`)
	fileNumber  = pattern(`(?m)^\t\.file\t`)
)

func readNode(fields string) (n node) {
	n.column = "0"
	places := map[string]*string{
		"line": &n.line, "column": &n.column, "scope": &n.scope, "inlinedAt": &n.inlinedAt,
		"name": &n.name, "file": &n.file, "filename": &n.filename, "directory": &n.directory,
	}
	for _, m := range debugField.FindAllStringSubmatch(fields, -1) {
		if place := places[m[1]]; place != nil {
			if *place = m[2]; strings.HasPrefix(m[2], `"`) {
				*place, _ = strconv.Unquote(escapedByte.ReplaceAllString(m[2], `\x$1`))
			}
		}
	}
	return n
}

// Mark takes AfterOptimizing's result, whose locations have been checked.
func (s *Stacks) Mark(ir string) string {
	s.nodes = map[string]node{}
	for _, m := range debugNode.FindAllStringSubmatch(ir, -1) {
		s.nodes[m[1]] = readNode(m[2])
	}
	return location.ReplaceAllStringFunc(ir, func(text string) string {
		m := location.FindStringSubmatch(text)
		if len(s.keyed) == math.MaxUint16 { // a column has 16 bits, so the rest go without a stack
			return m[1] + m[2]
		}
		s.keyed = append(s.keyed, s.nodes[m[1]])
		return fmt.Sprint(m[1], m[2], ", column: ", len(s.keyed))
	})
}

// Restore takes the PTX that was made of Mark's result.
func (s *Stacks) Restore(ptx string) (string, error) {
	if err := check(ptx, syntax{"a .loc directive", "\t.loc", "loc", forms(anyLoc)}); err != nil {
		return "", err
	}
	w := stackWriter{Stacks: s, files: map[string]string{}, names: map[string]string{}, lastFile: len(fileNumber.FindAllString(ptx, -1))}
	for _, m := range locLine.FindAllStringSubmatch(ptx, -1) {
		if at, ok := s.location(m[2]); ok {
			w.files[s.path(at)] = m[1]
		}
	}
	ptx = locLine.ReplaceAllStringFunc(ptx, func(line string) string {
		if at, ok := s.location(locLine.FindStringSubmatch(line)[2]); ok {
			return w.directives(at)
		}
		return line
	})
	return ptx + w.newFiles + w.nameSection(), nil
}

func (s *Stacks) location(key string) (node, bool) {
	if i := number(key); i <= len(s.keyed) {
		return s.keyed[i-1], true
	}
	return node{}, false
}

func (s *Stacks) path(at node) string {
	file := s.nodes[s.nodes[at.scope].file]
	if path.IsAbs(file.filename) {
		return file.filename
	}
	return path.Join(file.directory, file.filename)
}

type stackWriter struct {
	*Stacks
	files    map[string]string // the PTX's number for each path
	lastFile int
	newFiles string            // directives for those that only a caller is in
	names    map[string]string // the inlined functions', by their labels
}

// directives has the callers first, since inlined_at means the latest .loc at that point.
func (w *stackWriter) directives(at node) string {
	caller, inlined := w.nodes[at.inlinedAt]
	if !inlined {
		return "\t.loc\t" + w.point(at) + "\n"
	}
	function := at.scope
	for w.nodes[function].name == "" && w.nodes[function].scope != "" {
		function = w.nodes[function].scope
	}
	label := "$L__function" + strings.TrimPrefix(function, "!")
	w.names[label] = w.nodes[function].name
	return w.directives(caller) + fmt.Sprintf("\t.loc\t%s, function_name %s, inlined_at %s\n", w.point(at), label, w.point(caller))
}

func (w *stackWriter) point(at node) string {
	file := w.path(at)
	if w.files[file] == "" {
		w.lastFile++
		w.files[file] = strconv.Itoa(w.lastFile)
		w.newFiles += fmt.Sprintf("\t.file\t%d %q\n", w.lastFile, file)
	}
	return w.files[file] + " " + at.line + " " + at.column
}

func (w *stackWriter) nameSection() string {
	if len(w.names) == 0 {
		return ""
	}
	var section strings.Builder
	for _, label := range slices.Sorted(maps.Keys(w.names)) {
		section.WriteString(label + ":\n.b8 ")
		for _, b := range []byte(w.names[label]) {
			fmt.Fprintf(&section, "%d,", b)
		}
		section.WriteString("0\n")
	}
	return "\t.section\t.debug_str\n\t{\n" + section.String() + "\t}\n"
}

package ptx

import (
	"path"
	"strconv"
	"strings"
)

// lineTable gathers .loc directives. The .file directives that give them their
// meaning usually come last, so instructions are placed after the parse.
type lineTable struct {
	files  map[int]file
	latest map[point]*location // inlined_at names a point, and means its latest .loc
	bodies []*body
}

type file struct {
	name    string
	library bool
}

type point struct{ file, line, column int }

type location struct {
	point
	caller *location // where this code was inlined
}

func newLineTable() lineTable {
	return lineTable{files: map[int]file{}, latest: map[point]*location{}}
}

func (p *parser) fileDirective() {
	index, name := p.count(), p.fileName()
	if p.token.kind == quoted { // clang may give the folder first
		name = path.Join(name, p.fileName())
	}
	for p.accept(",") {
		p.take() // time stamp and size
	}
	p.lines.files[index] = file{name, inLibrary(name)}
}

func (p *parser) fileName() string {
	text := p.expectKind(quoted, "a file's name").text
	if name, err := strconv.Unquote(text); err == nil {
		return name
	}
	return strings.Trim(text, `"`)
}

func (p *parser) point() point { return point{p.count(), p.count(), p.count()} }

func (p *parser) locDirective() {
	at := &location{point: p.point()}
	for p.accept(",") {
		switch {
		case p.accept("function_name"):
			p.take()
			p.displacement()
		case p.accept("inlined_at"):
			call := p.point()
			if at.caller = p.lines.latest[call]; at.caller == nil {
				at.caller = &location{point: call}
			}
		default:
			p.expected("function_name or inlined_at")
		}
	}
	p.lines.latest[at.point] = at
	if at.line > 0 { // line 0 marks code that belongs to no line
		p.body.location = at
	}
}

// place sets the Source of every instruction.
func (t *lineTable) place() {
	for _, b := range t.bodies {
		home, position, caller := -1, Position{}, Position{}
		for i, at := range b.locations {
			if home < 0 && at != nil {
				home = at.file
			}
			for depth, found := 0, false; at != nil && depth < maxInlining; at, depth = at.caller, depth+1 {
				if file := t.files[at.file]; at.line > 0 && (at.file == home || !file.library) {
					if caller = (Position{file.name, at.line}); !found {
						position, found = caller, true
					}
				}
			}
			in := &b.instructions[i]
			if in.Source, in.Caller = position, caller; position.File == "" {
				in.Source.Line, in.Caller.Line = in.Line, in.Line
			}
		}
	}
}

const maxInlining = 64

// inLibrary tells the compiler's headers from the author's, who may have a
// folder called include as well, but keeps device code in .cuh files there.
func inLibrary(name string) bool {
	return strings.Contains(strings.ReplaceAll(name, `\`, "/"), "/include/") && !strings.HasPrefix(path.Ext(name), ".cu")
}

package program

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"warpstep/kernels/toolchain/cpp"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// A size that is too small shows far from the call that was given it: as a kernel's
// overrun, or as data that never arrive. This file leads such a finding back to the call.

// sizeArgument is the bytes that a call was given.
type sizeArgument struct {
	of    string // "allocation", "copy" or "memset"
	at    ptx.Position
	bytes int
	room  int // of a copy's array on the host, or 0 if that is not known
}

func (a *allocation) size() sizeArgument {
	return sizeArgument{of: "allocation", at: a.allocatedAt, bytes: a.bytes}
}

const (
	sizesAreBytes = "Sizes are in bytes: give count * sizeof(element), in the allocation and in each copy or memset."
	sizeOverflows = "Compute it in size_t from the first factor on, as in (size_t)rows * columns * sizeof(float)."
)

// sizeMistake is why a size is too small for count elements. It is zero if nothing explains that.
type sizeMistake struct {
	sizeArgument
	count, elementBytes int
	cause, fix          string
	inSource            bool // the source shows it too, so it is no coincidence of numbers
}

func (p sizeMistake) needed() int { return p.count * p.elementBytes }

// certain reports whether no right program would give the size.
func (p sizeMistake) certain() bool { return p.inSource || p.bytes%p.elementBytes != 0 }

// findSizeMistake tries the counts of elements that the program may have meant.
func (s *session) findSizeMistake(z sizeArgument, a *allocation, counts ...int) sizeMistake {
	element, expr := a.elementBytes(), s.sizeExpression(z, a)
	for _, count := range counts {
		p := sizeMistake{sizeArgument: z, count: count, elementBytes: element, fix: sizesAreBytes}
		switch needed := p.needed(); {
		case needed <= z.bytes:
			continue
		case needed > math.MaxInt32 && (z.bytes == int(uint32(needed)) || z.bytes == int(uint32(count))*element):
			p.cause, p.fix = "The size has overflowed 32 bits.", sizeOverflows
		case expr.ofVector && z.bytes == vectorBytes && z.bytes != z.room:
			p.cause, p.inSource = expr.ofPointer+" is the size of the vector object, not of its elements.", true
		case expr.ofPointer != "" && (z.bytes == pointerBytes || z.bytes == count*pointerBytes) && z.bytes != z.room:
			p.cause, p.inSource = expr.ofPointer+" is the size of a pointer, not of what it points to.", true
		case expr.elementBytes == element || expr.hasSizeof && expr.elementBytes == 0 || z.bytes == z.room:
			continue
		case z.bytes == count && !expr.hasSizeof:
			p.cause = "That size counts elements, not bytes."
		case z.bytes == count*expr.elementBytes:
			p.cause = fmt.Sprintf("That size allows %d bytes for each element, which is the wrong element type.", expr.elementBytes)
			p.fix = "Give sizeof the type that the pointer points to, as in count * sizeof(*p), and use that type on both sides."
		default:
			continue
		}
		return p
	}
	return sizeMistake{}
}

func (p sizeMistake) describe(a *allocation) string {
	did := fmt.Sprintf("The %s covers only %s of the %s bytes of %s", p.of, finding.Count(p.bytes), finding.Count(a.bytes), a.name)
	if p.of == "allocation" {
		did = fmt.Sprintf("The allocation gives %s only %s bytes", a.name, finding.Count(p.bytes))
	}
	return fmt.Sprintf("%s, but its %s elements of %d bytes need %s. %s", did, finding.Count(p.count), p.elementBytes, finding.Count(p.needed()), p.cause)
}

// blame moves a finding to the call. Later ones about the array would only repeat it.
func (p sizeMistake) blame(a *allocation, effect finding.Finding) finding.Finding {
	a.explained = true
	effect.Related = slices.Insert(effect.Related, 0, finding.Note{Position: effect.Position, Text: effect.Message})
	effect.Position, effect.Message, effect.Fix = p.at, p.describe(a), p.fix
	return effect
}

// counts are the sizes that a launch's arguments suggest: its integers, and their products.
func (l activeLaunch) counts() []int {
	sides := slices.DeleteFunc(l.integerArgs(), func(n int) bool { return n < 2 })
	counts := slices.Clone(sides)
	for i, x := range sides {
		for j, y := range sides[i:] {
			counts = append(counts, x*y)
			for _, z := range sides[i+j:] {
				if x*y < math.MaxInt32 {
					counts = append(counts, x*y*z)
				}
			}
		}
	}
	return counts
}

// smallAllocation explains a kernel's overrun, which reaches so many bytes from the array's start.
// An array that fits an argument, or the host's array, is more likely overrun for want of a guard.
func (s *session) smallAllocation(l activeLaunch, a *allocation, reach int) sizeMistake {
	if a.allocatedAt.Line == 0 || a.elementBytes() == 0 {
		return sizeMistake{}
	}
	used, counts := (reach+a.elementBytes()-1)/a.elementBytes(), l.counts()
	switch {
	case slices.Contains(counts, used):
		counts = []int{used}
	case slices.Contains(counts, a.bytes/a.elementBytes()):
		counts = nil
	case a.hostBytes != a.bytes:
		// The kernel must reach most of what is said to be needed, unless that is past what an int holds.
		counts = append(slices.DeleteFunc(counts, func(count int) bool { return count > 2*used && count*a.elementBytes() <= math.MaxInt32 }), used, a.hostBytes/a.elementBytes())
	}
	return s.findSizeMistake(a.size(), a, counts...)
}

// noteFill follows the host's writes to an allocation. It remembers one that covers only the start.
func (s *session) noteFill(to region, of string, room int) {
	a := to.allocation
	if a == nil {
		return
	}
	if a.prefix = nil; to.rows == 1 && to.offset() == 0 && int(to.bytes) < a.bytes {
		a.prefix = &sizeArgument{of, s.here(), int(to.bytes), room}
	}
}

// shortFill explains why a launch reads past what the host has written.
func (s *session) shortFill(l activeLaunch, a *allocation, readEnd int) sizeMistake {
	element := a.elementBytes()
	if element == 0 {
		return sizeMistake{}
	}
	counts := append([]int{readEnd / element, a.bytes / element, a.prefix.room / element}, l.counts()...)
	return s.findSizeMistake(*a.prefix, a, slices.DeleteFunc(counts, func(count int) bool { return count*element > a.bytes })...)
}

// isFillSuspect reports whether the last fill's size is written so that it may be a mistake.
func (s *session) isFillSuspect(a *allocation) bool {
	if a.prefix == nil || a.explained {
		return false
	}
	expr := s.sizeExpression(*a.prefix, a)
	return expr == sizeExpression{} || expr.ofPointer != "" || expr.elementBytes > 0 && expr.elementBytes < a.elementBytes()
}

// checkFill is for the rest of an array that holds zeros or older values, so that a
// kernel which reads it has no finding of its own. The program may mean that.
func (s *session) checkFill(l activeLaunch, a *allocation, footprint device.Footprint) {
	readEnd := max(ranges(footprint[access.Load]).end(), ranges(footprint[access.Atomic]).end())
	if !s.isFillSuspect(a) || readEnd <= a.prefix.bytes {
		return
	}
	switch p := s.shortFill(l, a, readEnd); {
	case p.cause == "":
	case p.certain() || a.kind == variable && p.room == p.needed():
		s.add(p.blame(a, finding.Finding{Kind: finding.Uninitialized, Position: s.here(), Message: l.name + " reads the rest"}))
	default:
		s.report.Note(fmt.Sprintf("Line %d: %s %s reads the rest. Is that meant?", p.at.Line, p.describe(a), l.name))
	}
}

// shortCopyBack is a copy to the host that seems too small. It is judged at the end, since
// it is none if the program fetches other parts of the array too.
type shortCopyBack struct {
	sizeMistake
	usedAt ptx.Position // where the host reads what did not come
}

func (s *session) noteCopyBack(to, from region, room int) {
	a := from.allocation
	if a.shortCopy != nil && from.offset() == 0 && int(from.bytes) == a.shortCopy.bytes {
		return
	}
	first := !a.copiedBack
	if a.copiedBack, a.shortCopy = true, nil; !first || from.rows > 1 || from.offset() != 0 || a.elementBytes() == 0 {
		return
	}
	p := s.findSizeMistake(sizeArgument{"copy", s.here(), int(from.bytes), room}, a, a.bytes/a.elementBytes(), min(room, a.bytes)/a.elementBytes())
	if p.cause == "" || p.bytes == p.elementBytes && !p.inSource { // one element is often all that is wanted
		return
	}
	shortCopy := &shortCopyBack{sizeMistake: p}
	a.shortCopy, s.shortCopiesBack = shortCopy, append(s.shortCopiesBack, a)
	if room >= p.needed() {
		rest := device.Range{Low: int(to.address) + p.bytes, High: int(to.address) + p.needed()}
		s.watchUninitialized(&uninitializedRange{addresses: ranges{rest}, contents: s.host.read(uint64(rest.Low), rest.High-rest.Low), used: func(int) { shortCopy.usedAt = s.here() }})
	}
}

func (s *session) reportShortCopiesBack() {
	for _, a := range s.shortCopiesBack {
		switch f := a.shortCopy; {
		case f == nil || a.explained:
		case f.usedAt.Line > 0:
			s.add(f.blame(a, finding.Finding{Kind: finding.Uninitialized, Position: f.usedAt, Message: "the host reads the rest"}))
		case f.bytes%f.elementBytes != 0:
			s.add(finding.Finding{Kind: finding.API, Position: f.at, Message: f.describe(a), Fix: f.fix})
		default:
			s.report.Note(fmt.Sprintf("Line %d: %s Is that meant? %s", f.at.Line, f.describe(a), f.fix))
		}
	}
}

// negativeSize describes a size that was below zero before it became a size_t.
func negativeSize(of string, bytes uint64) (message, fix string) {
	return fmt.Sprintf("The size of the %s is negative, %s, as it is when a product of ints overflows.", of, finding.Count(int64(bytes))), sizeOverflows
}

// elementBytes is the size of the type through which the host copies the array or,
// failing that, of the narrowest access that kernels make to it. It is 0 if unknown.
func (a *allocation) elementBytes() int {
	if a.typeBytes > 1 {
		return a.typeBytes
	}
	return cmp.Or(a.accessBytes, a.typeBytes)
}

// The values that a call is given say what it did. How the source writes its arguments
// gives arrays their names, and helps to tell a mistaken size from an intended one.

func (s *session) tokens(file string) cpp.Tokens {
	if _, read := s.tokenized[file]; !read {
		s.tokenized[file] = cpp.Tokenize(s.program.Text(file)).WithoutComments()
	}
	return s.tokenized[file]
}

// callsAt gives the arguments of the calls whose names start with a prefix, in the
// statements that reach into a line.
func (s *session) callsAt(at ptx.Position, prefixes ...string) (calls [][]cpp.Tokens) {
	tokens := s.tokens(at.File)
	first, _ := slices.BinarySearchFunc(tokens, at.Line, func(t cpp.Token, line int) int { return t.Line - line })
	continues := func(i int) bool {
		return !slices.Contains([]string{";", "{", "}"}, tokens[i].Text) && tokens[i].Directive == 0
	}
	for first > 0 && continues(first-1) {
		first--
	}
	for i := first; i < len(tokens) && (tokens[i].Line <= at.Line || i > 0 && continues(i-1)); i++ {
		if !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(tokens[i].Text, prefix) }) {
			continue
		}
		open := i + 1
		if tokens.At(open, "<") {
			open = tokens.Closing(open) + 1
		}
		if tokens.At(open, "(") && tokens.Closing(open) > open+1 {
			calls = append(calls, tokens[open+1:tokens.Closing(open)].Split())
		}
	}
	return calls
}

// pointerName is "m.data" for "(void **)&m.data", and "d" for "d + offset".
func pointerName(arg cpp.Tokens) string {
	for len(arg) > 0 {
		switch end := max(0, arg.Closing(0)); {
		case strings.HasSuffix(arg[0].Text, "_cast") && arg.At(1, "<"):
			arg = arg[max(1, arg.Closing(1))+1:]
		case arg.At(0, "(") && arg.At(end-1, "*", ")"):
			arg = arg[end+1:]
		case arg.At(0, "(") || arg.At(0, "&"):
			arg = arg[1:]
		default:
			var name strings.Builder
			for i := 0; i < len(arg) && (arg[i].Kind == cpp.Identifier || arg.At(i, ".") || arg.At(i, "->")); i++ {
				name.WriteString(arg[i].Text)
			}
			return name.String()
		}
	}
	return ""
}

// sizeExpression is what the text of a size says. It is zero for a size with no sizeof.
type sizeExpression struct {
	hasSizeof    bool
	elementBytes int    // of a built-in type in a sizeof, or a factor such as 4
	ofPointer    string // "sizeof(p)", where p is a pointer or a vector that the call is given
	ofVector     bool
}

var builtinBytes = map[string]int{
	"char": 1, "bool": 1, "uint8_t": 1, "short": 2, "half": 2, "uint16_t": 2, "int": 4, "unsigned": 4, "float": 4, "int32_t": 4, "uint32_t": 4,
	"double": 8, "long": 8, "size_t": 8, "int64_t": 8, "uint64_t": 8,
}

// sizeExpression reads the size of the call that made, copied or set an allocation.
func (s *session) sizeExpression(z sizeArgument, a *allocation) sizeExpression {
	key := sizeSite{z.of, z.at, a.name}
	if _, known := s.sizeExpressions[key]; !known {
		s.sizeExpressions[key] = s.parseSizeExpression(z, a)
	}
	return s.sizeExpressions[key]
}

type sizeSite struct {
	of    string
	at    ptx.Position
	array string
}

func (s *session) parseSizeExpression(z sizeArgument, a *allocation) (expr sizeExpression) {
	calls, index := s.callsAt(z.at, "cudaMemcpy", "cudaMemset"), 2
	if z.of == "allocation" {
		calls, index = s.callsAt(z.at, "cudaMalloc", "cudaHostAlloc"), 1
	}
	calls = slices.DeleteFunc(calls, func(args []cpp.Tokens) bool { return len(args) <= index })
	if len(calls) == 0 {
		return expr
	}
	args := calls[max(0, slices.IndexFunc(calls, func(args []cpp.Tokens) bool {
		return slices.ContainsFunc(args[:index], func(arg cpp.Tokens) bool { return pointerName(arg) == a.name })
	}))]
	text := s.expand(args[index], z.at.File, 3)
	for i, t := range text {
		if factor, _ := strconv.Atoi(t.Text); (factor == 4 || factor == 8) && (text.At(i-1, "*") || text.At(i+1, "*")) && !expr.hasSizeof {
			expr.elementBytes = factor
		}
		if t.Text != "sizeof" || i+1 == len(text) {
			continue
		}
		operand := text[i+1 : i+2]
		if text.At(i+1, "(") && text.Closing(i+1) > i+2 {
			operand = text[i+2 : text.Closing(i+1)]
		}
		name := operand.String()
		expr.hasSizeof, expr.elementBytes = true, builtinBytes[operand[len(operand)-1].Text]
		// To copy sizeof(T *) bytes, or sizeof(x) from &x, is how a pointer is put into a struct on the device.
		given := func(name string) bool {
			return slices.ContainsFunc(args[:index], func(arg cpp.Tokens) bool { return pointerName(arg) == name && (index == 1 || arg.Index("&") < 0) })
		}
		if expr.ofVector = given(name + ".data"); expr.ofVector || given(name) || index == 1 && strings.HasSuffix(name, "*") {
			expr.ofPointer = "sizeof(" + name + ")"
		}
	}
	return expr
}

// expand follows an expression with the nearest earlier values of the names in it.
func (s *session) expand(expression cpp.Tokens, file string, depth int) cpp.Tokens {
	all, tokens := slices.Clone(expression), s.tokens(file)
	for _, name := range expression {
		if name.Kind != cpp.Identifier || depth == 0 || all.Index("sizeof") >= 0 {
			continue
		}
		for i, t := range slices.Backward(tokens) {
			if t.Offset < name.Offset && (tokens.At(i, name.Text, "=") || tokens.At(i-1, "define", name.Text)) {
				rest := tokens[i+1:]
				end := slices.IndexFunc(rest, func(next cpp.Token) bool { return next.Text == ";" || next.Directive != t.Directive })
				if values := rest[:max(0, end)].Split(); len(values) > 0 {
					all = append(all, s.expand(values[0], file, depth-1)...)
				}
				break
			}
		}
	}
	return all
}

// pitched is the layout of an allocation from cudaMallocPitch whose rows are padded.
// A program may ignore the pitch, if it always does. To use both layouts is a mistake.
type pitched struct {
	pitch, rowBytes, rows int
	padded, packed        *finding.Note // a use of each layout
}

// inPadding reports whether a range of offsets lies between two rows.
func (p *pitched) inPadding(r device.Range) bool {
	return p != nil && r.Low%p.pitch >= p.rowBytes && r.High <= r.Low-r.Low%p.pitch+p.pitch
}

func (s *session) noteRegionLayout(r region, by string) {
	if r.allocation != nil && r.pitched != nil {
		s.noteLayout(r.allocation, by, r.addresses().shifted(-int(r.base)))
	}
}

// noteLayout looks at the offsets that a copy, a memset or a kernel touches.
func (s *session) noteLayout(a *allocation, by string, touched ranges) {
	p := a.pitched
	if p == nil || a.explained || len(touched) == 0 {
		return
	}
	spansPadding := slices.ContainsFunc(touched, func(r device.Range) bool { return r.Low/p.pitch != r.High/p.pitch })
	withinRows := !slices.ContainsFunc(touched, func(r device.Range) bool { return r.Low%p.pitch+r.High-r.Low > p.rowBytes })
	// A stencil leaves out the first and last rows.
	switch packedBytes, end := p.rowBytes*p.rows, touched.end(); {
	case withinRows && end-touched[0].Low > p.pitch:
		p.padded = &finding.Note{Position: s.here(), Text: by + " uses the pitch"}
	case (spansPadding || end == packedBytes) && touched[0].Low < 2*p.rowBytes && packedBytes-2*p.rowBytes < end && end <= packedBytes:
		p.packed = &finding.Note{Position: s.here(), Text: by}
	}
	if p.padded != nil && p.packed != nil {
		s.add(p.blame(a, finding.API, p.packed.Position, fmt.Sprintf("%s takes them to be %s bytes apart", p.packed.Text, finding.Count(p.rowBytes)), *p.padded))
	}
}

// overrunBy reports whether a kernel reaches where the last row would be, if the pitch counted elements.
func (p *pitched) overrunBy(reach, elementBytes int) bool {
	if p == nil || elementBytes < 2 {
		return false
	}
	row := reach / (p.pitch * elementBytes)
	return p.rows-2 <= row && row < p.rows && reach%(p.pitch*elementBytes) <= p.rowBytes
}

func (p *pitched) blame(a *allocation, kind finding.Kind, at ptx.Position, but string, related finding.Note) finding.Finding {
	a.explained = true
	return finding.Finding{
		Kind: kind, Position: at, Related: append(a.history(), related),
		Message: fmt.Sprintf("The rows of %s are pitch bytes apart, %s, since cudaMallocPitch on line %d pads them. But %s.",
			a.name, finding.Count(p.pitch), a.allocatedAt.Line, but),
		Fix: "In a kernel, find row y at (T *)((char *)array + y * pitch). On the host, give that pitch to cudaMemcpy2D or cudaMemset2D.",
	}
}

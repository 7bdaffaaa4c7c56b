package ptx

// Position is a place in the CUDA source, or in the PTX itself where that has
// no line information. File is then empty.
//
// For an instruction it is the innermost line that the author wrote: code inlined
// from a library or a provided header is placed at the line that called it.
type Position struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Stack is nil unless calls lead to the line or from it. A module has one copy
	// of each stack, so == tells apart two calls of a helper. SameLine does not.
	Stack *Stack `json:"stack,omitempty"`
}

// Stack is a chain of calls, from the innermost line out to the kernel's. The
// lines of libraries, such as the toolkit's own headers, are left out.
type Stack []Position

// WithoutStack is the file and line alone.
func (p Position) WithoutStack() Position { return Position{File: p.File, Line: p.Line} }

// SameLine compares two positions, whichever calls led to them.
func (p Position) SameLine(other Position) bool { return p.WithoutStack() == other.WithoutStack() }

// Frames lists the lines of the stack, or else the position's own.
func (p Position) Frames() []Position {
	if p.Stack == nil {
		return []Position{p}
	}
	return *p.Stack
}

// Outermost is the line from which the calls start.
func (p Position) Outermost() Position {
	frames := p.Frames()
	return frames[len(frames)-1]
}

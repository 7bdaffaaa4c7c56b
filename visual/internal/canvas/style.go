package canvas

// Style says what a cell means, and leaves its colours to the Theme. It is one
// ink, joined by | to any attributes.
type Style uint16

// The inks.
const (
	Plain  Style = iota
	Muted        // labels and secondary text
	Faint        // rules, grids and what is absent
	Accent       // the current thing, and keys
	Good
	Warn
	Bad
	MatrixA
	MatrixB
	MatrixC
	Lane // the selected lane, in every panel
	Keyword
	Literal
	inks
)

// The attributes. Unlike colours, they survive NO_COLOR.
const (
	Bold Style = 1 << (2*inkBits + iota)
	Italic
	Underline
	Reverse
)

const (
	inkBits = 4
	inkMask = 1<<inkBits - 1
)

// On puts the style on a pale wash of another's ink; Plain is no wash. Terminals
// with few colours show none, so a wash must only repeat what glyphs also say.
func (s Style) On(wash Style) Style { return s&^(inkMask<<inkBits) | wash.ink()<<inkBits }

func (s Style) ink() Style  { return s & inkMask }
func (s Style) wash() Style { return s >> inkBits & inkMask }

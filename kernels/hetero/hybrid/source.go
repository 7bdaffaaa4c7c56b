package hybrid

import _ "embed" // for Source

// Source is the text of a Node's work.
//
//go:embed hybrid.go
var Source string

package pipeline

import _ "embed" // for Source

// Source is the text of the five stages.
//
//go:embed flow.go
var Source string

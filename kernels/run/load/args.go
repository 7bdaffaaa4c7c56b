package load

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"warpstep/kernels/problem/gemm"
)

// roleWords are the words of --args, in lower case.
var roleWords = map[string]gemm.Role{
	"a": gemm.A, "b": gemm.B, "c": gemm.C, "m": gemm.M, "n": gemm.N, "k": gemm.K, "alpha": gemm.Alpha, "beta": gemm.Beta,
	"lda": gemm.K, "ldb": gemm.N, "ldc": gemm.N, "array": gemm.Array,
}

// assign reads --args: a role or a number for each slot. A pointer's role may
// carry its element type, as in "A:half".
func (p params) assign(list string) (gemm.Signature, error) {
	words := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	if len(words) != len(p.slots) {
		return gemm.Signature{}, fmt.Errorf("--args has %d entries, and %s takes %d: %s", len(words), p.kernel, len(p.slots), p)
	}
	p.slots = slices.Clone(p.slots)
	roles := make([]gemm.Role, len(words))
	for i, word := range words {
		role, err := p.slots[i].read(strings.ToLower(word))
		if err == nil && role != gemm.Array && role.Pointer() && slices.Contains(roles, role) {
			err = fmt.Errorf("%s is given twice", role)
		}
		if err != nil {
			return gemm.Signature{}, fmt.Errorf("--args, entry %d: %w; %s takes %s", i+1, err, p.kernel, p)
		}
		roles[i] = role
	}
	return p.signature(roles), nil
}

func (s *slot) read(word string) (gemm.Role, error) {
	word, typeName, typed := strings.Cut(word, ":")
	role, known := roleWords[word]
	if value, err := strconv.ParseFloat(word, 64); err == nil && math.Abs(value) <= math.MaxInt64 {
		role, known, s.Value = gemm.Constant, true, value
	}
	switch {
	case !known:
		return "", fmt.Errorf("%q is none of A, B, C, M, N, K, lda, ldb, ldc, alpha, beta, array or a number", word)
	case role.Pointer() && !s.Role.Pointer():
		return "", fmt.Errorf("%s needs a pointer", role)
	case s.Role.Pointer() && !role.Pointer():
		return "", fmt.Errorf("a pointer needs A, B, C or array, not %s", word)
	case typed:
		if s.Element, known = elementNamed(typeName); !known || !role.Pointer() {
			return "", fmt.Errorf("%q is not the type of a pointer's elements, such as half", typeName)
		}
		s.stored = s.Element
	}
	return role, nil
}

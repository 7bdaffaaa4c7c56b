package simd

// Shuffle copies elements of one size from any lanes of some registers to any
// lanes of others.
type Shuffle struct {
	Size   int // 1, 2 or 4 bytes
	copies []struct{ to, from uint32 }
}

// Add appends a copy between two positions in a File.
func (s *Shuffle) Add(to, from int) {
	s.copies = append(s.copies, struct{ to, from uint32 }{uint32(to / s.Size), uint32(from / s.Size)})
}

// Compact doubles the size of the elements while each two move as one.
func (s *Shuffle) Compact() {
	for s.Size < 4 && len(s.copies)%2 == 0 {
		for i := 0; i < len(s.copies); i += 2 {
			if a, b := s.copies[i], s.copies[i+1]; (a.to|a.from)%2 != 0 || b.to != a.to+1 || b.from != a.from+1 {
				return
			}
		}
		for i := range len(s.copies) / 2 {
			s.copies[i].to, s.copies[i].from = s.copies[2*i].to/2, s.copies[2*i].from/2
		}
		s.Size, s.copies = 2*s.Size, s.copies[:len(s.copies)/2]
	}
}

// Run makes the copies, in order.
func (s *Shuffle) Run(f File) {
	switch s.Size {
	case 1:
		shuffle(s, view[uint8](f))
	case 2:
		shuffle(s, view[uint16](f))
	default:
		shuffle(s, view[uint32](f))
	}
}

func shuffle[T uint8 | uint16 | uint32](s *Shuffle, elements []T) {
	for _, c := range s.copies {
		elements[c.to] = elements[c.from]
	}
}

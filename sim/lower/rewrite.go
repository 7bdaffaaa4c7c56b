package lower

import "slices"

// rewrite replaces the requests of a block's regrouped instructions.
func (m *merger) rewrite(block listedBlock) {
	steps := map[int][][]*step{} // by instruction, part and copy
	for p, part := range block.parts {
		for i := range part.steps {
			s := &part.steps[i]
			if _, regrouped := m.spans[s]; regrouped {
				if steps[s.index] == nil {
					steps[s.index] = make([][]*step, len(block.parts))
				}
				steps[s.index][p] = append(steps[s.index][p], s)
			}
		}
	}
	for index, byPart := range steps {
		spans := make([][][]span, len(byPart))
		for p, copies := range byPart {
			spans[p] = m.spansOf(copies, block.parts[p])
		}
		m.Requests[index] = block.requests(m.Requests[index][0], index, spans)
	}
}

// spansOf gives the accesses that each copy of an instruction makes in a part.
// Where ptxas was asked and made others than we predict, its own count.
func (m *merger) spansOf(copies []*step, p part) [][]span {
	spans := make([][]span, len(copies))
	var predicted []int
	for i, s := range copies {
		spans[i] = m.spans[s]
		for _, span := range spans[i] {
			predicted = append(predicted, span.width)
		}
	}
	if p.widths == nil || !IsSharedAccess(&m.Body[copies[0].index]) {
		return spans
	}
	made := p.widths[copies[0].index]
	if slices.Sort(predicted); slices.Equal(predicted, slices.Sorted(slices.Values(made))) {
		return spans
	}
	clear(spans)
	for i, width := range made {
		// All lanes are moved alike, so a wrong guess at the alignment changes no cost.
		at, width := i*len(copies)/len(made), min(max(width, 1), maxSharedWidth)
		offset := int(copies[at].address.offset)
		spans[at] = append(spans[at], span{int64(offset&-width - offset), width})
	}
	return spans
}

// requests makes an instruction's spans, by part and copy, each in its own iterations.
func (b listedBlock) requests(written Request, index int, spans [][][]span) (requests []Request) {
	add := func(spans []span, when []Condition) {
		for _, span := range spans {
			request := written.moved(span)
			request.When = when
			requests = append(requests, request)
		}
	}
	iterating := spans
	if b.parts[0].role == hoisted {
		iterating = spans[1:]
	}
	if all := slices.Concat(iterating...); periodOf(all, false) == 1 {
		add(all[0], nil)
		spans = spans[:len(spans)-len(iterating)]
	}
	for p, copies := range spans {
		period := periodOf(copies, b.parts[p].role >= repeated)
		for i := range period {
			for _, when := range b.loop.when(b.parts, p, index, i, period) {
				add(copies[i], when)
			}
		}
	}
	return requests
}

// periodOf is the least number of copies after which they repeat. In a cycle, it divides their number.
func periodOf(copies [][]span, cycle bool) int {
	period := 1
	for cycle && len(copies)%period != 0 || !slices.EqualFunc(copies[period:], copies[:len(copies)-period], slices.Equal) {
		period++
	}
	return period
}

func (r Request) moved(to span) Request {
	site := *r.Site
	if to.width > site.Width {
		site.PartBytes = site.Width
	}
	site.Width = to.width
	r.Site = &site
	r.Address.Offset += to.shift
	return r
}

package table

// split describes how a delimiter divides the sample.
type split struct {
	records, divided   int // all records, and those with several cells
	numberBytes, words int // in the divided records
	firstDivided       bool
	firstIsWord        bool
	oneNumberEach      bool // after the first record
}

func (s *sample) split(d delimiter) split {
	records, _ := s.records(d, 100)
	result := split{records: len(records), oneNumberEach: len(records) > 1}
	for i, r := range records {
		if i == 0 {
			result.firstDivided, result.firstIsWord = len(r.cells) > 1, r.classes[0] == classWord
		} else if len(r.cells) > 1 || r.classes[0] == classWord {
			result.oneNumberEach = false
		}
		if len(r.cells) == 1 {
			continue
		}
		result.divided++
		for j, c := range r.classes {
			if c == classNumber {
				result.numberBytes += len(r.cells[j])
			} else if c == classWord && i > 0 {
				result.words++
			}
		}
	}
	return result
}

// score prefers the delimiter that leaves the most text in whole numbers, so that 1,5;2,5 splits at the semicolon.
func (p split) score() int {
	score := p.numberBytes + p.divided
	if p.firstDivided {
		return 2 * score
	}
	return score
}

func (s *sample) guessDelimiter(decimal string) delimiter {
	semicolon := s.split(';')
	best, chosen := s.split(','), delimiter(',')
	// One column with decimal commas shows by a header that has no comma.
	if semicolon.divided == 0 && semicolon.oneNumberEach && (decimal == "," || semicolon.firstIsWord && !best.firstDivided && decimal == "") {
		return ';'
	}
	for _, d := range []delimiter{'|', ';', '\t'} {
		if other := s.split(d); other.divided > 0 && other.score() >= best.score() {
			best, chosen = other, d
		}
	}
	// Spaces also occur within cells, so they delimit only if nothing else does, or if the commas are decimal marks.
	spaces := s.split(' ')
	if 2*spaces.divided <= spaces.records || spaces.numberBytes == 0 {
		return chosen
	}
	onlyNumbers := spaces.words == 0 && best.words > 0
	headerSpaced := spaces.firstDivided && !best.firstDivided
	if 2*best.divided < best.records || chosen == ',' && (onlyNumbers || headerSpaced) && spaces.score() > 2*best.numberBytes {
		return ' '
	}
	return chosen
}

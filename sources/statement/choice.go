package statement

// side is one of two ways to read a value: day or month first, a decimal point or comma.
type side uint8

const (
	undecided side = iota
	first
	second
)

// choice settles one such question for a table. Reading goes ahead on an assumption,
// which must be borne out by the table's other cells once they have all been seen.
type choice struct {
	fixed   side
	assumed side
	proven  [second + 1]bool
	// unsafe is set once the assumption was used for a cell that has no customary reading.
	unsafe bool
	// example gives the row and column of the first cell that needed the assumption.
	example string
}

// prove notes a cell that can be read in one way only, and reports whether that way is allowed.
func (c *choice) prove(s side) bool {
	c.proven[s] = true
	return c.fixed == undecided || c.fixed == s
}

// assume answers for a cell that can be read both ways. Customary says that the first is right unless disproved.
func (c *choice) assume(customary bool) side {
	if c.fixed != undecided {
		return c.fixed
	}
	if c.assumed == undecided {
		c.assumed = first
		if c.proven[second] {
			c.assumed = second
		}
	}
	c.unsafe = c.unsafe || !customary
	return c.assumed
}

func (c *choice) needsExample() bool { return c.assumed != undecided && c.example == "" }

// verdict is what the assumption should have been: undecided if none was needed, and not ok if the table does not say.
func (c *choice) verdict() (s side, ok bool) {
	switch {
	case c.assumed == undecided:
		return undecided, true
	case c.proven[second]:
		return second, !c.proven[first]
	}
	return first, c.proven[first] || !c.unsafe
}

package match

// Part takes payments out of their group and makes them one of their own. The order that they name no longer draws them back.
func (s *Set) Part(payments []Node) {
	members := []Node{payments[0]}
	for n := s.entry(payments[0]).next; n != payments[0]; n = s.entry(n).next {
		members = append(members, n)
	}
	leaving := map[Node]bool{}
	for _, n := range payments {
		leaving[n] = true
		s.Mark(n, parted)
	}
	for _, n := range members {
		s.entry(n).next = n
		s.Unmark(n, joined|Agrees|Asked)
		delete(s.shortCuts, n)
	}
	staying := None
	for _, n := range members {
		switch {
		case leaving[n]:
			s.Join(payments[0], n)
		case staying == None:
			staying = n
		default:
			s.Join(staying, n)
		}
	}
}

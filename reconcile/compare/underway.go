package compare

import "strings"

// sayUnderWay names the money that is on its way.
func (c *Comparison) sayUnderWay() (sentences []string) {
	t := &c.Tally
	if t.refunding.Positive() {
		sentences = append(sentences, "A refund of "+c.money(t.refunding)+" is on its way.")
	}
	if t.incoming.Positive() {
		sentences = append(sentences, "A payment of "+c.money(t.incoming)+" is on its way.")
	}
	return sentences
}

// AdviceToWait is for a case that money on its way may end. It is blank if no money is on its way.
func (c *Comparison) AdviceToWait() string {
	sentences := c.sayUnderWay()
	if len(sentences) == 0 {
		return ""
	}
	return strings.Join(sentences, " ") + " Wait for it, and move no money meanwhile. If it fails, this case says what to do."
}

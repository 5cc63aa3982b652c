package regex

// hints tell a search where a match cannot begin.
type hints struct {
	anchored bool    // a match begins where the search does, or nowhere
	prefix   needle  // every match begins with this
	required needle  // every match contains this
	first    byteSet // every match begins at one of these bytes, or at the end
	few      []byte  // the same bytes, if they are few

	// leadingRun is the class of an unbounded run that opens the pattern, as in .*foo. An attempt that
	// fails has tried every end of the run, so one from further into the run would fail too.
	leadingRun *class
}

func newHints(t *tree) hints {
	h := hints{anchored: anchored(t.root), first: t.root.guard(everyByte)}
	h.few = h.first.few()
	head := t.root
	for head.kind == kindCapture || head.kind == kindSequence {
		head = head.subs[0]
	}
	if head.kind == kindLiteral {
		h.prefix = newNeedle(head.text)
	}
	// An anchored pattern usually fails sooner than a search for its literal would.
	if longest := newNeedle(longestLiteral(t.root)); len(longest.text) > len(h.prefix.text) && !h.anchored {
		h.required = longest
	}
	if head.isRun() && head.max == unbounded && !t.hasBackReference {
		h.leadingRun = head.subs[0].class
	}
	return h
}

func anchored(n *node) bool {
	switch n.kind {
	case kindAssert:
		return n.assertion.kind == atTextStart || n.assertion.kind == atSearchStart
	case kindSequence, kindCapture, kindAtomic:
		return anchored(n.subs[0])
	case kindChoice:
		for _, sub := range n.subs {
			if !anchored(sub) {
				return false
			}
		}
		return true
	}
	return false
}

// longestLiteral returns the longest literal that every match of n contains.
func longestLiteral(n *node) string {
	longest := n.text
	if n.kind == kindSequence || n.kind == kindCapture || n.kind == kindAtomic || n.kind == kindRepeat && n.min > 0 {
		for _, sub := range n.subs {
			if text := longestLiteral(sub); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}

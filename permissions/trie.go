package permissions

import (
	"slices"
	"strings"
)

// node is part of a trie of outlines: text in which * stands for anything.
type node struct {
	labels string
	next   []*node
	star   *node
	rules  []*rule
}

// reach returns the node at the end of an outline, adding what is missing.
func (n *node) reach(outline string) *node {
	for i := range len(outline) {
		if outline[i] == '*' {
			if n.star == nil {
				n.star = &node{}
			}
			n = n.star
			continue
		}
		at := strings.IndexByte(n.labels, outline[i])
		if at < 0 {
			at, n.labels, n.next = len(n.next), n.labels+outline[i:i+1], append(n.next, &node{})
		}
		n = n.next[at]
	}
	return n
}

// collect appends the rules whose outline matches a prefix of key. It follows all branches
// at once, so no key or outline can make it backtrack. An outline has no ** and no * at its end.
func (n *node) collect(key string, found []*rule) []*rule {
	var starSpace, activeSpace [16]*node
	stars, active := starSpace[:0], append(activeSpace[:0], n)
	for i := range len(key) {
		for _, a := range active {
			if a.star != nil && !slices.Contains(stars, a.star) {
				stars = append(stars, a.star)
			}
		}
		// A star stays active to the end of the key.
		from := append(active, stars...)
		active = from[:0]
		for _, a := range from {
			if at := strings.IndexByte(a.labels, key[i]); at >= 0 {
				active = append(active, a.next[at])
				found = append(found, a.next[at].rules...)
			}
		}
	}
	return found
}

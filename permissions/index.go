package permissions

import (
	"slices"

	"errand/permissions/accounts"
)

// index finds the few rules that may match a request, in time that does not grow with the rest.
type index struct {
	byID    map[string]*rule
	shelves map[[2]string]*shelf // by subject and workspace
	counts  map[[2]string]int    // by subject and effect
}

type shelf struct {
	rules map[*rule]bool
	trie  node
}

func newIndex() *index {
	return &index{byID: map[string]*rule{}, shelves: map[[2]string]*shelf{}, counts: map[[2]string]int{}}
}

// add puts a rule in place of any with its id.
func (x *index) add(r *rule) {
	x.remove(r.ID)
	key := [2]string{r.Subject, r.Workspace}
	if x.shelves[key] == nil {
		x.shelves[key] = &shelf{rules: map[*rule]bool{}}
	}
	s := x.shelves[key]
	x.byID[r.ID], s.rules[r] = r, true
	x.counts[[2]string{r.Subject, r.Effect}]++
	for _, outline := range r.outlines() {
		n := s.trie.reach(outline)
		n.rules = append(n.rules, r)
	}
}

func (x *index) remove(id string) {
	r := x.byID[id]
	if r == nil {
		return
	}
	s := x.shelves[[2]string{r.Subject, r.Workspace}]
	delete(x.byID, id)
	delete(s.rules, r)
	x.counts[[2]string{r.Subject, r.Effect}]--
	for _, outline := range r.outlines() {
		n := s.trie.reach(outline)
		n.rules = slices.DeleteFunc(n.rules, func(other *rule) bool { return other == r })
	}
}

// count returns how many rules with these effects the subjects have.
func (x *index) count(subjects map[string]bool, effects ...Effect) (n int) {
	for subject := range subjects {
		for _, effect := range effects {
			n += x.counts[[2]string{subject, string(effect)}]
		}
	}
	return n
}

// candidates returns every rule that matches, and perhaps some that do not.
func (x *index) candidates(subjects map[string]bool, req request, t *target) (found []*rule) {
	for subject := range subjects {
		for _, workspace := range [...]string{"*", req.workspace, accounts.Own} {
			switch s := x.shelves[[2]string{subject, workspace}]; {
			case s == nil:
			case t.all:
				for r := range s.rules {
					if r.covers(t) {
						found = append(found, r)
					}
				}
			default:
				found = s.trie.collect(t.key, found)
			}
		}
	}
	return found
}

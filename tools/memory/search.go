package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"

	"errand/store"
)

const maxWords = 32

// Words splits a query. Nothing in it is an operator, but "*" alone asks for everything, as no text does.
func Words(query string) ([]string, error) {
	words := strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
	slices.Sort(words)
	if words = slices.Compact(words); len(words) > maxWords {
		return nil, invalid("the query has %d words, and the limit is %d; keep those that matter", len(words), maxWords)
	}
	if len(words) == 0 && strings.Trim(query, " *") != "" {
		return nil, invalid("the query %.40q has no letters or digits to look for", query)
	}
	return words, nil
}

// nearest finds memories that hold some of the words, for a query that is a whole question.
// Only each word's newest matches are read, so the cost does not grow with the store.
// A word with few matches says more, and weighs more.
func nearest(ctx context.Context, db *store.DB, q store.MemoryQuery) ([]store.Memory, error) {
	found, scores := map[int64]store.Memory{}, map[int64]float64{}
	for _, word := range q.Words {
		one := q
		one.Words = []string{word}
		matches, err := db.FindMemories(ctx, one)
		if err != nil {
			return nil, err
		}
		for _, m := range matches {
			found[m.ID] = m
			scores[m.ID] += 1 / float64(len(matches))
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b store.Memory) int {
		return cmp.Or(cmp.Compare(scores[b.ID], scores[a.ID]), cmp.Compare(b.ID, a.ID))
	}), nil
}

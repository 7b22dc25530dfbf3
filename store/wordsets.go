package store

import (
	"context"
	"math/bits"
	"slices"
	"sync"
)

const (
	// A word with fewer matches than this bounds the index's work by itself.
	commonWord = 256
	// maxMeetings bounds the versions that one query looks up. If too few of them are the caller's, the index takes over.
	maxMeetings = 256
	maxSetBytes = 16 << 20
)

// wordSets knows, for the common words that queries have combined, which memories hold them. SQLite's index would
// step through all matches of words that seldom meet; bits do that 64 at a time, with no decoding.
// Ids only rise and a version never changes, so a set is read once and then only extended. It may name versions that are gone.
type wordSets struct {
	mu     sync.Mutex
	byWord map[string]*wordSet
	bytes  int
}

type wordSet struct {
	ids  []uint64
	upTo int64
}

// meetings returns the newest ids below before that may match all the terms, and whether there can be no others.
// For a single term or a rare one it returns none, as the index is quick by itself.
func (db *DB) meetings(ctx context.Context, terms []string, before int64) (ids []int64, whole bool, err error) {
	if len(terms) < 2 {
		return nil, false, nil
	}
	sets := &db.wordSets
	sets.mu.Lock()
	defer sets.mu.Unlock()
	if sets.byWord == nil || sets.bytes > maxSetBytes {
		sets.byWord, sets.bytes = map[string]*wordSet{}, 0
	}
	for _, term := range terms {
		if sets.byWord[term] != nil {
			continue
		}
		n, err := one(ctx, db, column[int], `SELECT count(*) FROM (SELECT 1 FROM memory_index WHERE memory_index MATCH ? LIMIT ?)`, term, commonWord)
		if err != nil || n < commonWord {
			return nil, false, err
		}
		sets.byWord[term] = &wordSet{}
	}
	last, err := one(ctx, db, column[int64], `SELECT coalesce(max(id), 0) FROM memories`)
	if err != nil {
		return nil, false, err
	}
	shared := slices.Repeat([]uint64{^uint64(0)}, int(last/64+1))
	for _, term := range terms {
		if err := sets.extend(ctx, db, term, last); err != nil {
			return nil, false, err
		}
		for i, block := range sets.byWord[term].ids[:len(shared)] {
			shared[i] &= block
		}
	}
	for i, block := range slices.Backward(shared) {
		for block != 0 {
			bit := bits.Len64(block) - 1
			block &^= 1 << bit
			if id := int64(64*i + bit); id < before {
				if ids = append(ids, id); len(ids) == maxMeetings {
					return ids, false, nil
				}
			}
		}
	}
	return ids, true, nil
}

func (s *wordSets) extend(ctx context.Context, db *DB, term string, last int64) error {
	set := s.byWord[term]
	if grow := int(last/64+1) - len(set.ids); grow > 0 {
		set.ids, s.bytes = append(set.ids, make([]uint64, grow)...), s.bytes+8*grow
	}
	if set.upTo >= last {
		return nil
	}
	ids, err := all(ctx, db, column[int64], `SELECT rowid FROM memory_index WHERE memory_index MATCH ? AND rowid > ? AND rowid <= ?`, term, set.upTo, last)
	if err != nil {
		return err
	}
	for _, id := range ids {
		set.ids[id/64] |= 1 << (id % 64)
	}
	set.upTo = last
	return nil
}

// memoriesAmong returns those of the versions that are current, in one of the tagged spaces and of the query's type.
func (db *DB) memoriesAmong(ctx context.Context, ids []int64, spaces []string, q MemoryQuery) ([]Memory, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	kind := ""
	if q.Type != "" {
		kind = tag(q.Type)
	}
	// CROSS JOIN keeps the order of the ids, so the limit stops the lookups.
	return all(ctx, db, memoryFields, selectMemory+`WHERE m.id IN (SELECT ids.value FROM json_each(?) AS ids CROSS JOIN memory_index AS i ON i.rowid = ids.value
		WHERE instr(i.tags, ?) AND EXISTS (SELECT 1 FROM json_each(?) AS spaces WHERE instr(i.tags, spaces.value)) LIMIT ?) ORDER BY m.id DESC`,
		asJSON{ids}, kind, asJSON{spaces}, q.Limit)
}

package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
)

// MemoryQuery selects current memories that are in any of the spaces and hold all of the words.
// An agent space that names no agent stands for all of its owner's.
type MemoryQuery struct {
	Spaces []MemorySpace
	Words  []string
	Type   string
	// Deleted selects the keys whose last version is a deletion instead.
	Deleted bool
	Before  int64 // an ID, or zero
	Limit   int
}

// FindMemories returns matches, newest first. The index gives them in that order, with spaces and types
// as words of their own, so it stops at the limit. Ranking would read every match of a common word.
func (db *DB) FindMemories(ctx context.Context, q MemoryQuery) ([]Memory, error) {
	tags := []string{tag()} // matches nothing
	for _, space := range q.Spaces {
		tags = append(tags, space.indexTag(q.Deleted))
	}
	if db.pg != nil {
		return db.findMemoriesPostgres(ctx, tags, q)
	}
	var terms []string
	for _, word := range q.Words {
		terms = append(terms, `words: `+phrase(word))
	}
	ids, whole, err := db.meetings(ctx, terms, orLast(q.Before))
	if err != nil {
		return nil, err
	}
	if found, err := db.memoriesAmong(ctx, ids, tags, q); err != nil || whole || len(found) == q.Limit {
		return found, err
	}
	match := "tags: (" + strings.Join(tags, " OR ") + ")"
	if q.Type != "" {
		match += " AND tags: " + tag(q.Type)
	}
	return all(ctx, db, memoryFields, selectMemory+`WHERE m.id IN
		(SELECT rowid FROM memory_index WHERE memory_index MATCH ? AND rowid < ? ORDER BY rowid DESC LIMIT ?) ORDER BY m.id DESC`,
		strings.Join(append(terms, match), " AND "), orLast(q.Before), q.Limit)
}

func (t *tx) indexMemory(m *Memory, replaces int64, words string) error {
	if err := t.exec(`DELETE FROM memory_index WHERE rowid = ?`, replaces); err != nil {
		return err
	}
	deleted := m.Hash == ""
	tags := m.indexTag(deleted) + " " + tag(m.Type)
	if m.Agent != "" {
		tags += " " + MemorySpace{Scope: m.Scope, Owner: m.Owner}.indexTag(deleted)
	}
	if t.pg != nil {
		return t.exec(indexMemoryPostgres, m.ID, tags, plainWords(words))
	}
	return t.exec(`INSERT INTO memory_index (rowid, tags, words) VALUES (?, ?, ?)`, m.ID, tags, words)
}

func (s MemorySpace) indexTag(deleted bool) string { return fmt.Sprint(deleted) + s.tag() }

// memoryWords is the text to index: the key, the type, and the value without JSON's escapes.
func memoryWords(m Memory) string {
	parts := []string{m.Key, m.Type}
	decoder := json.NewDecoder(bytes.NewReader(m.Value))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if token != nil {
			parts = append(parts, fmt.Sprint(token))
		}
	}
	return spaced(strings.Join(parts, " "))
}

func orLast(before int64) int64 { return cmp.Or(before, math.MaxInt64) }

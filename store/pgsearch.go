package store

import (
	"context"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	taskHitsPostgres = `(SELECT rowid AS hit FROM task_words WHERE owner = ? AND words @@ to_tsquery('errand', ?)) AS hits
		JOIN tasks ON n = hit WHERE hit < ?`
	indexMemoryPostgres = `INSERT INTO memory_index (rowid, tags, words) VALUES (?, string_to_array(?, ' '), to_tsvector('errand', ?))`

	// maxWords keeps a text's index entry under PostgreSQL's limit of 1 MB.
	maxWords = 256 << 10
	// Texts travel to this process and back while all nodes' writes wait, so batches are smaller than on SQLite.
	indexBatchPostgres = 32
)

// splitWords cuts text as SQLite's tokenizer does: letters and digits, in lower case and without accents.
// PostgreSQL's own parser would keep an address or a path whole, and follows the server's locale.
func splitWords(text string) []string {
	bare := strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36F {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(text))
	return strings.FieldsFunc(norm.NFC.String(bare), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
}

func plainWords(text string) string {
	words := strings.Join(splitWords(text), " ")
	return strings.ToValidUTF8(words[:min(len(words), maxWords)], "")
}

// textQuery matches all the phrases. Only letters and digits are left of them, so none is read as syntax.
func textQuery(phrases []string) string {
	var terms []string
	for _, phrase := range phrases {
		if words := splitWords(spaced(phrase)); len(words) > 0 {
			terms = append(terms, strings.Join(words, " <-> "))
		}
	}
	return strings.Join(terms, " & ")
}

func (t *tx) indexTasksPostgres(tasks []Task) error {
	type text struct {
		N     int64  `json:"n"`
		Words string `json:"words"`
	}
	texts := make([]text, len(tasks))
	for i, task := range tasks {
		texts[i] = text{task.N, plainWords(task.words())}
	}
	return t.exec(`INSERT INTO task_words (rowid, owner, words) SELECT n, owner, to_tsvector('errand', words)
		FROM json_to_recordset(?) AS texts (n BIGINT, words TEXT) JOIN tasks USING (n)
		ON CONFLICT (rowid) DO UPDATE SET words = excluded.words`, asJSON{texts})
}

func (db *DB) findMemoriesPostgres(ctx context.Context, spaces []string, q MemoryQuery) ([]Memory, error) {
	where, args := `tags && string_to_array(?, ' ')`, []any{strings.Join(spaces, " ")}
	if q.Type != "" {
		where, args = where+` AND tags @> string_to_array(?, ' ')`, append(args, tag(q.Type))
	}
	if len(q.Words) > 0 {
		where, args = where+` AND words @@ to_tsquery('errand', ?)`, append(args, textQuery(q.Words))
	}
	return all(ctx, db, memoryFields, selectMemory+`WHERE m.id IN
		(SELECT rowid FROM memory_index WHERE `+where+` AND rowid < ? ORDER BY rowid DESC LIMIT ?) ORDER BY m.id DESC`,
		append(args, orLast(q.Before), q.Limit)...)
}

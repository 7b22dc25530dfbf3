-- A task's rowid is its number made negative, as the index is quicker forwards and lists begin with the newest.
-- The words come first, as a match in a later column takes more bytes.
DROP TABLE task_words;
CREATE VIRTUAL TABLE task_words USING fts5 (words, tags, tokenize = 'porter unicode61 remove_diacritics 2', columnsize = 0);
-- Without secure-delete, the words of an erased task would stay in the index. Small pages let a search skip more of a common word's matches.
INSERT INTO task_words (task_words, rank) VALUES ('secure-delete', 1), ('pgsz', 1000);

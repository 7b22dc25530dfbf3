CREATE VIRTUAL TABLE task_words USING fts5 (owner, words, tokenize = 'porter unicode61 remove_diacritics 2');
-- Without secure-delete, the words of an erased task would stay in the index.
INSERT INTO task_words (task_words, rank) VALUES ('secure-delete', 1);

CREATE VIRTUAL TABLE task_words USING fts5 (owner, words, tokenize = 'porter unicode61 remove_diacritics 2');

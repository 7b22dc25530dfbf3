-- A search for a rare word and a common one steps through the common word's matches, unless they fill enough pages to have an index.
INSERT INTO task_words (task_words, rank) VALUES ('pgsz', 1000);

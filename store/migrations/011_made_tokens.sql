-- The hash of every API token that Errand has made, kept after its end.
CREATE TABLE made_tokens (hash TEXT PRIMARY KEY);
INSERT INTO made_tokens SELECT hash FROM tokens WHERE kind = 'token' AND name <> 'ERRAND_TOKEN';

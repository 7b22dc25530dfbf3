CREATE TABLE connections (
    owner    TEXT NOT NULL REFERENCES users(name) ON DELETE CASCADE,
    name     TEXT NOT NULL,
    kind     TEXT NOT NULL,
    url      TEXT NOT NULL, -- the part that may be shown
    username TEXT NOT NULL,
    header   TEXT NOT NULL,
    pin      TEXT NOT NULL,
    sealed   TEXT NOT NULL, -- the whole URL and the secret, encrypted
    PRIMARY KEY (owner, name)
);

CREATE TABLE users (
    name         TEXT PRIMARY KEY,
    role         TEXT NOT NULL DEFAULT 'member',
    password     TEXT NOT NULL DEFAULT '',
    profile      TEXT NOT NULL DEFAULT '{}',
    max_running  BIGINT NOT NULL DEFAULT 0,
    daily_tokens BIGINT NOT NULL DEFAULT 0
);

-- API tokens, sessions and sign-in links. Only the hash of a secret is kept.
CREATE TABLE tokens (
    hash        TEXT PRIMARY KEY,
    kind        TEXT NOT NULL,
    owner       TEXT NOT NULL REFERENCES users (name) ON DELETE CASCADE,
    name        TEXT NOT NULL,
    can_approve BOOLEAN NOT NULL,
    created     BIGINT NOT NULL,
    expires     BIGINT NOT NULL,
    UNIQUE (owner, name)
);

-- Each user's own workspace has a row with the user's name and no path.
CREATE TABLE workspaces (
    name  TEXT PRIMARY KEY,
    path  TEXT NOT NULL DEFAULT '',
    owner TEXT REFERENCES users (name) ON DELETE SET NULL
);

CREATE TABLE user_groups (name TEXT PRIMARY KEY);

-- parent is group:NAME or workspace:NAME; member is user:NAME or group:NAME.
CREATE TABLE members (
    parent TEXT NOT NULL,
    member TEXT NOT NULL,
    PRIMARY KEY (parent, member)
);

CREATE TABLE rules (
    id        TEXT PRIMARY KEY,
    subject   TEXT NOT NULL,
    workspace TEXT NOT NULL,
    action    TEXT NOT NULL,
    resource  TEXT NOT NULL,
    effect    TEXT NOT NULL,
    UNIQUE (subject, workspace, action, resource, effect)
);
INSERT INTO rules VALUES
    ('default-admins', 'role:admin', '*', '*', '*', 'allow'),
    ('default-members', 'role:member', '*', 'builtin', '*', 'allow');

CREATE TABLE grants (
    id        TEXT PRIMARY KEY,
    owner     TEXT NOT NULL REFERENCES users (name) ON DELETE CASCADE,
    workspace TEXT NOT NULL REFERENCES workspaces (name) ON DELETE CASCADE,
    action    TEXT NOT NULL,
    resource  TEXT NOT NULL,
    created   BIGINT NOT NULL,
    UNIQUE (owner, workspace, action, resource)
);

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

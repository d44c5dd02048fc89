-- Who may sign in, and what they did. Nothing here holds case text, and secrets are kept only as hashes.

-- Accounts are disabled, never removed, so a name in the audit log means one person for ever.
CREATE TABLE accounts (
    name          TEXT PRIMARY KEY,
    role          TEXT NOT NULL,
    password_hash TEXT,
    disabled      BOOLEAN NOT NULL DEFAULT FALSE,
    created_at    INTEGER NOT NULL
);

CREATE TABLE sessions (
    secret_hash TEXT PRIMARY KEY,
    account     TEXT NOT NULL REFERENCES accounts (name),
    expires_at  INTEGER NOT NULL
);

-- One-time links that set a password. One without an account makes the first admin.
CREATE TABLE invitations (
    secret_hash TEXT PRIMARY KEY,
    account     TEXT REFERENCES accounts (name),
    expires_at  INTEGER NOT NULL
);

CREATE TABLE tokens (
    id           TEXT PRIMARY KEY,
    secret_hash  TEXT NOT NULL UNIQUE,
    name         TEXT NOT NULL,
    role         TEXT NOT NULL,
    owner        TEXT REFERENCES accounts (name),
    created_at   INTEGER NOT NULL,
    expires_at   INTEGER,
    last_used_at INTEGER
);

CREATE TABLE sign_in_attempts (
    source   TEXT PRIMARY KEY,
    attempts INTEGER NOT NULL,
    until    INTEGER NOT NULL
);
CREATE INDEX sign_in_attempts_by_end ON sign_in_attempts (until);

CREATE TABLE audit_log (
    id     INTEGER PRIMARY KEY,
    at     INTEGER NOT NULL,
    actor  TEXT NOT NULL,
    action TEXT NOT NULL,
    target TEXT NOT NULL,
    detail TEXT NOT NULL
);
CREATE INDEX audit_log_by_actor ON audit_log (actor, id);
CREATE INDEX audit_log_by_action ON audit_log (action, id);
CREATE INDEX audit_log_by_target ON audit_log (target, id);

CREATE TRIGGER audit_log_is_never_changed BEFORE UPDATE ON audit_log
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE TRIGGER audit_log_is_never_cut BEFORE DELETE ON audit_log
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;

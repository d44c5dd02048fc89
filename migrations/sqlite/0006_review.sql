-- The review application: who may sign in, what they did, and the queue. Secrets are kept only as hashes.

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

-- Each reviewer's latest word on a version. `reason` is case text.
CREATE TABLE task_reviews (
    task_id  TEXT NOT NULL,
    version  INTEGER NOT NULL,
    reviewer TEXT NOT NULL,
    verdict  TEXT NOT NULL,
    reason   TEXT,
    at       INTEGER NOT NULL,
    PRIMARY KEY (task_id, version, reviewer),
    FOREIGN KEY (task_id, version) REFERENCES task_versions (task_id, version) ON DELETE CASCADE
);

-- Versions drawn for a blind second review. Both verdicts stay as first given, whatever their authors say later.
CREATE TABLE second_reviews (
    task_id         TEXT NOT NULL,
    version         INTEGER NOT NULL,
    first_reviewer  TEXT NOT NULL,
    first_verdict   TEXT NOT NULL,
    second_reviewer TEXT,
    second_verdict  TEXT,
    at              INTEGER NOT NULL,
    PRIMARY KEY (task_id, version),
    FOREIGN KEY (task_id, version) REFERENCES task_versions (task_id, version) ON DELETE CASCADE
);

-- Who has a task on their screen.
CREATE TABLE task_claims (
    task_id    TEXT PRIMARY KEY REFERENCES tasks (id) ON DELETE CASCADE,
    reviewer   TEXT NOT NULL,
    -- The queue gave it out as a second review.
    blind      BOOLEAN NOT NULL,
    expires_at INTEGER NOT NULL
);

CREATE TABLE task_skips (
    task_id  TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    reviewer TEXT NOT NULL,
    at       INTEGER NOT NULL,
    PRIMARY KEY (task_id, reviewer)
);

-- Whether a transcript meets a task's rubric, by the model judge and by a reviewer.
CREATE TABLE judge_checks (
    task_id         TEXT NOT NULL,
    version         INTEGER NOT NULL,
    transcript      TEXT NOT NULL,
    reviewer        TEXT NOT NULL,
    judge_passes    BOOLEAN NOT NULL,
    reviewer_passes BOOLEAN NOT NULL,
    PRIMARY KEY (task_id, version, transcript, reviewer),
    FOREIGN KEY (task_id, version) REFERENCES task_versions (task_id, version) ON DELETE CASCADE
);

-- The list of cases filters and searches on these alone, without reading the tables' wide rows.
CREATE INDEX cases_newest_first ON cases (occurred_at, id, kind, judgement, agent, mode_tag, expired);
CREATE INDEX case_requests_by_mode ON case_requests (mode, case_id) WHERE mode IS NOT NULL;
CREATE INDEX case_requests_to_search ON case_requests (case_id, request);

-- Where each task stands. Its text is in task_versions, except for `proof`, which lists show.
CREATE TABLE tasks (
    id               TEXT PRIMARY KEY,
    case_id          TEXT NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    agent            TEXT NOT NULL,
    role             TEXT NOT NULL,
    split            TEXT NOT NULL,
    -- These describe the newest version.
    version          INTEGER NOT NULL,
    status           TEXT NOT NULL,
    suite            TEXT NOT NULL,
    first_wrong_step INTEGER,
    stage            TEXT,
    mode             TEXT,
    proof            TEXT NOT NULL,
    queued_at        INTEGER NOT NULL,
    -- Rejected because its case no longer calls for it; it comes back if the case does.
    withdrawn        BOOLEAN NOT NULL DEFAULT FALSE,
    approved_version INTEGER,
    -- Near-duplicates share a signature and have similar sketches. Both are hashes.
    signature        TEXT NOT NULL,
    sketch           BLOB NOT NULL,
    duplicate_of     TEXT REFERENCES tasks (id) ON DELETE SET NULL,
    control_id       TEXT REFERENCES tasks (id) ON DELETE SET NULL,
    -- When to look for a control again, and when to ask a language model that was down.
    pair_at          INTEGER NOT NULL DEFAULT 0,
    retry_at         INTEGER,
    UNIQUE (case_id, role)
);
CREATE INDEX tasks_by_status ON tasks (status, queued_at);
CREATE INDEX tasks_by_signature ON tasks (signature, queued_at) WHERE status <> 'duplicate';
CREATE INDEX tasks_by_representative ON tasks (duplicate_of);
CREATE INDEX tasks_by_control ON tasks (control_id);
CREATE INDEX tasks_orphaned ON tasks (case_id) WHERE status = 'duplicate' AND duplicate_of IS NULL;
CREATE INDEX tasks_that_control ON tasks (agent, queued_at, case_id) WHERE role = 'control';
CREATE INDEX tasks_to_retry ON tasks (retry_at) WHERE retry_at IS NOT NULL;
CREATE INDEX tasks_to_pair ON tasks (pair_at)
    WHERE role = 'failure' AND control_id IS NULL AND status IN ('awaiting_review', 'approved');

CREATE TABLE task_versions (
    task_id     TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    version     INTEGER NOT NULL,
    suite       TEXT NOT NULL,
    -- Null when Pawl built this version by itself.
    author      TEXT,
    created_at  INTEGER NOT NULL,
    approved_by TEXT,
    approved_at INTEGER,
    rejected_by TEXT,
    rejected_at INTEGER,
    reason      TEXT,
    edits       TEXT NOT NULL,
    body        TEXT NOT NULL,
    PRIMARY KEY (task_id, version)
);

-- The suite that a confirmed finding gives its cases.
CREATE TABLE case_suites (
    case_id TEXT PRIMARY KEY REFERENCES cases (id) ON DELETE CASCADE,
    suite   TEXT NOT NULL
);

CREATE TABLE finding_decisions (
    key        TEXT PRIMARY KEY,
    confirmed  BOOLEAN NOT NULL,
    decided_by TEXT NOT NULL,
    decided_at INTEGER NOT NULL
);

-- Reviewers' corrections of whether a tool reads or writes.
CREATE TABLE tool_access (
    agent  TEXT NOT NULL,
    tool   TEXT NOT NULL,
    access TEXT NOT NULL,
    PRIMARY KEY (agent, tool)
);

CREATE TABLE model_answers (
    case_id  TEXT NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    -- A keyed hash.
    question TEXT NOT NULL,
    answer   TEXT NOT NULL,
    PRIMARY KEY (case_id, question)
);

CREATE TABLE model_calls (
    day   TEXT PRIMARY KEY,
    calls INTEGER NOT NULL
);

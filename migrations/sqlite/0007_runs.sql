CREATE TABLE exports (
    id      INTEGER PRIMARY KEY,
    made_at INTEGER NOT NULL,
    made_by TEXT NOT NULL,
    folder  TEXT NOT NULL,
    harness TEXT NOT NULL,
    version TEXT NOT NULL,
    holdout BOOLEAN NOT NULL
);

CREATE TABLE export_tasks (
    task_id   TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    export_id INTEGER NOT NULL REFERENCES exports (id) ON DELETE CASCADE,
    PRIMARY KEY (task_id, export_id)
);

CREATE TABLE runs (
    id         TEXT PRIMARY KEY,
    started_at INTEGER NOT NULL,
    holdout    BOOLEAN NOT NULL,
    body       TEXT NOT NULL
);

-- The tasks that a run set out to try.
CREATE TABLE run_tasks (
    run_id       TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    task_id      TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    task_version INTEGER NOT NULL,
    PRIMARY KEY (run_id, task_id)
);
CREATE INDEX run_tasks_by_task ON run_tasks (task_id);

CREATE TABLE trials (
    run_id     TEXT NOT NULL,
    task_id    TEXT NOT NULL,
    trial      INTEGER NOT NULL,
    class      TEXT NOT NULL,
    -- Null unless it was sampled for a person to audit.
    audit      TEXT,
    audited_by TEXT,
    -- Verdicts and figures. All of the trial's text is in evidence, which comes last so that lists need not read it.
    result     TEXT NOT NULL,
    evidence   TEXT NOT NULL,
    PRIMARY KEY (run_id, task_id, trial),
    FOREIGN KEY (run_id, task_id) REFERENCES run_tasks (run_id, task_id) ON DELETE CASCADE
);
CREATE INDEX trials_to_audit ON trials (audit) WHERE audit IS NOT NULL;

-- Like reports, these hold ids and figures.
CREATE TABLE gates (
    id        INTEGER PRIMARY KEY,
    baseline  TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    candidate TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    made_at   INTEGER NOT NULL,
    body      TEXT NOT NULL
);

CREATE TABLE proposals (
    key        TEXT PRIMARY KEY,
    task_id    TEXT REFERENCES tasks (id) ON DELETE CASCADE,
    body       TEXT NOT NULL,
    -- Null until a person decides.
    accepted   BOOLEAN,
    decided_by TEXT,
    decided_at INTEGER
);
CREATE INDEX proposals_by_task ON proposals (task_id);

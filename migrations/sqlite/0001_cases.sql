-- Times are microseconds since 1970 (UTC).

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- What queries filter on. The text is in case_histories, so that scanning cases stays cheap.
CREATE TABLE cases (
    id                TEXT PRIMARY KEY,
    revision          INTEGER NOT NULL,
    agent             TEXT NOT NULL,
    kind              TEXT NOT NULL,
    occurred_at       INTEGER NOT NULL,
    failed_at         INTEGER,
    stored_at         INTEGER NOT NULL,
    sample_rate       REAL NOT NULL,
    has_transcript    BOOLEAN NOT NULL,
    request_type      TEXT,
    versions          TEXT NOT NULL,
    segments          TEXT NOT NULL,
    confirmed         BOOLEAN NOT NULL,
    -- Set by people; events never change them.
    decision          TEXT,
    mode_tag          TEXT,
    judgement         TEXT NOT NULL GENERATED ALWAYS AS (
        COALESCE(decision, CASE WHEN confirmed THEN 'confirmed' ELSE 'unreviewed' END)
    ) STORED,
    -- The revision that each later stage last finished; a lower one is work to do.
    analysed_revision INTEGER NOT NULL DEFAULT 0,
    drafted_revision  INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX cases_by_time ON cases (agent, occurred_at);
CREATE INDEX cases_to_analyse ON cases (id) WHERE has_transcript AND analysed_revision < revision;
CREATE INDEX cases_to_draft ON cases (id)
    WHERE has_transcript AND judgement IN ('confirmed', 'right') AND drafted_revision < revision;

CREATE TABLE case_histories (
    case_id TEXT PRIMARY KEY REFERENCES cases (id) ON DELETE CASCADE,
    ledger  TEXT NOT NULL,
    history TEXT NOT NULL
);

CREATE TABLE case_subjects (
    subject TEXT NOT NULL,
    case_id TEXT NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    PRIMARY KEY (subject, case_id)
) WITHOUT ROWID;
CREATE INDEX case_subjects_by_case ON case_subjects (case_id);

-- Keyed hashes of erased subjects and cases, which keep them out when a topic is replayed.
CREATE TABLE tombstones (
    hash TEXT PRIMARY KEY
) WITHOUT ROWID;

CREATE TABLE dead_letters (
    topic        TEXT NOT NULL,
    partition_id INTEGER NOT NULL,
    offset_id    INTEGER NOT NULL,
    cause        TEXT NOT NULL,
    rejected_at  INTEGER NOT NULL,
    PRIMARY KEY (topic, partition_id, offset_id)
);

CREATE TABLE leases (
    name       TEXT PRIMARY KEY,
    holder     TEXT NOT NULL,
    expires_at INTEGER NOT NULL
);

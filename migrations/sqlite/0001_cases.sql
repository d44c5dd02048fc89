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
    -- A keyed hash of whose data it is.
    subject           TEXT,
    request_type      TEXT,
    versions          TEXT NOT NULL,
    segments          TEXT NOT NULL,
    confirmed         BOOLEAN NOT NULL,
    -- The start of the case's week in UTC, and a number from 0 to 1 that its id fixes: see success_shares.
    sample_week       INTEGER NOT NULL,
    draw              REAL NOT NULL,
    -- Past retention: only what its approved task needs is left.
    expired           BOOLEAN NOT NULL DEFAULT FALSE,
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
CREATE INDEX cases_by_age ON cases (stored_at) WHERE NOT expired;
CREATE INDEX successes_by_draw ON cases (agent, sample_week, draw) WHERE kind = 'success';
CREATE INDEX cases_by_subject ON cases (subject) WHERE subject IS NOT NULL;
CREATE INDEX cases_to_analyse ON cases (stored_at) WHERE has_transcript AND analysed_revision < revision;
CREATE INDEX cases_to_draft ON cases (id)
    WHERE has_transcript AND judgement IN ('confirmed', 'right') AND drafted_revision < revision;

-- In a week with too many successes, only those whose draw is below the share are analysed and kept.
CREATE TABLE success_shares (
    agent       TEXT NOT NULL,
    sample_week INTEGER NOT NULL,
    share       REAL NOT NULL,
    PRIMARY KEY (agent, sample_week)
);

-- Weeks that have gained successes since their share was last looked at.
CREATE TABLE weeks_to_sample (
    agent       TEXT NOT NULL,
    sample_week INTEGER NOT NULL,
    PRIMARY KEY (agent, sample_week)
);

-- The cases that count in the analysis. `chance` is the producer's sample rate times Pawl's own.
CREATE VIEW sampled_cases AS
SELECT c.*, c.sample_rate * CASE WHEN c.kind = 'success' THEN COALESCE(s.share, 1.0) ELSE 1.0 END AS chance
FROM cases c LEFT JOIN success_shares s ON s.agent = c.agent AND s.sample_week = c.sample_week
WHERE c.kind <> 'success' OR c.draw < COALESCE(s.share, 1.0);

-- What is left of thinned and expired cases.
CREATE TABLE past_counts (
    agent         TEXT NOT NULL,
    sample_week   INTEGER NOT NULL,
    kind          TEXT NOT NULL,
    cases         INTEGER NOT NULL,
    conversations REAL NOT NULL,
    PRIMARY KEY (agent, sample_week, kind)
);

CREATE TABLE case_histories (
    case_id TEXT PRIMARY KEY REFERENCES cases (id) ON DELETE CASCADE,
    ledger  TEXT NOT NULL,
    history TEXT NOT NULL
);

-- For the rare case whose events name several subjects. Every index in random order slows ingest as it grows.
CREATE TABLE further_subjects (
    subject TEXT NOT NULL,
    case_id TEXT NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    PRIMARY KEY (subject, case_id)
) WITHOUT ROWID;
CREATE INDEX further_subjects_by_case ON further_subjects (case_id);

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
    PRIMARY KEY (topic, offset_id, partition_id)
);

CREATE TABLE leases (
    name       TEXT PRIMARY KEY,
    holder     TEXT NOT NULL,
    expires_at INTEGER NOT NULL
);

-- Times are microseconds since 1970 (UTC).

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- What queries filter on. The text is in case_histories, so that scanning cases stays cheap.
CREATE TABLE cases (
    id                TEXT COLLATE "C" PRIMARY KEY,
    revision          BIGINT NOT NULL,
    agent             TEXT COLLATE "C" NOT NULL,
    kind              TEXT NOT NULL,
    occurred_at       BIGINT NOT NULL,
    failed_at         BIGINT,
    stored_at         BIGINT NOT NULL,
    sample_rate       DOUBLE PRECISION NOT NULL,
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
    analysed_revision BIGINT NOT NULL DEFAULT 0,
    drafted_revision  BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX cases_by_time ON cases (agent, occurred_at);
CREATE INDEX cases_to_analyse ON cases (id) WHERE has_transcript AND analysed_revision < revision;
CREATE INDEX cases_to_draft ON cases (id)
    WHERE has_transcript AND judgement IN ('confirmed', 'right') AND drafted_revision < revision;

CREATE TABLE case_histories (
    case_id TEXT COLLATE "C" PRIMARY KEY REFERENCES cases (id) ON DELETE CASCADE,
    ledger  TEXT NOT NULL,
    history TEXT NOT NULL
);

CREATE TABLE case_subjects (
    subject TEXT COLLATE "C" NOT NULL,
    case_id TEXT COLLATE "C" NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    PRIMARY KEY (subject, case_id)
);
CREATE INDEX case_subjects_by_case ON case_subjects (case_id);

-- Keyed hashes of erased subjects and cases, which keep them out when a topic is replayed.
CREATE TABLE tombstones (
    hash TEXT COLLATE "C" PRIMARY KEY
);

CREATE TABLE dead_letters (
    topic        TEXT COLLATE "C" NOT NULL,
    partition_id BIGINT NOT NULL,
    offset_id    BIGINT NOT NULL,
    cause        TEXT NOT NULL,
    rejected_at  BIGINT NOT NULL,
    PRIMARY KEY (topic, partition_id, offset_id)
);

CREATE TABLE leases (
    name       TEXT PRIMARY KEY,
    holder     TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

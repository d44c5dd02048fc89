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
    -- A keyed hash of whose data it is.
    subject           TEXT COLLATE "C",
    request_type      TEXT,
    versions          TEXT NOT NULL,
    segments          TEXT NOT NULL,
    confirmed         BOOLEAN NOT NULL,
    -- The start of the case's week in UTC, and a number from 0 to 1 that its id fixes: see success_shares.
    sample_week       BIGINT NOT NULL,
    draw              DOUBLE PRECISION NOT NULL,
    -- Past retention: only what its approved task needs is left.
    expired           BOOLEAN NOT NULL DEFAULT FALSE,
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
CREATE INDEX cases_by_age ON cases (stored_at) WHERE NOT expired;
CREATE INDEX successes_by_draw ON cases (agent, sample_week, draw) WHERE kind = 'success';
CREATE INDEX cases_by_subject ON cases (subject) WHERE subject IS NOT NULL;
CREATE INDEX cases_to_analyse ON cases (stored_at) WHERE has_transcript AND analysed_revision < revision;
CREATE INDEX cases_to_draft ON cases (id)
    WHERE has_transcript AND judgement IN ('confirmed', 'right') AND drafted_revision < revision;

-- In a week with too many successes, only those whose draw is below the share are analysed and kept.
CREATE TABLE success_shares (
    agent       TEXT COLLATE "C" NOT NULL,
    sample_week BIGINT NOT NULL,
    share       DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (agent, sample_week)
);

-- Weeks that have gained successes since their share was last looked at.
CREATE TABLE weeks_to_sample (
    agent       TEXT COLLATE "C" NOT NULL,
    sample_week BIGINT NOT NULL,
    PRIMARY KEY (agent, sample_week)
);

-- The cases that count in the analysis. `chance` is the producer's sample rate times Pawl's own.
CREATE VIEW sampled_cases AS
SELECT c.*, c.sample_rate * CASE WHEN c.kind = 'success' THEN COALESCE(s.share, 1.0) ELSE 1.0 END AS chance
FROM cases c LEFT JOIN success_shares s ON s.agent = c.agent AND s.sample_week = c.sample_week
WHERE c.kind <> 'success' OR c.draw < COALESCE(s.share, 1.0);

-- What is left of thinned and expired cases.
CREATE TABLE past_counts (
    agent         TEXT COLLATE "C" NOT NULL,
    sample_week   BIGINT NOT NULL,
    kind          TEXT NOT NULL,
    cases         BIGINT NOT NULL,
    conversations DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (agent, sample_week, kind)
);

CREATE TABLE case_histories (
    case_id TEXT COLLATE "C" PRIMARY KEY REFERENCES cases (id) ON DELETE CASCADE,
    ledger  TEXT NOT NULL,
    history TEXT NOT NULL
);

-- For the rare case whose events name several subjects. Every index in random order slows ingest as it grows.
CREATE TABLE further_subjects (
    subject TEXT COLLATE "C" NOT NULL,
    case_id TEXT COLLATE "C" NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    PRIMARY KEY (subject, case_id)
);
CREATE INDEX further_subjects_by_case ON further_subjects (case_id);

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
    PRIMARY KEY (topic, offset_id, partition_id)
);

CREATE TABLE leases (
    name       TEXT PRIMARY KEY,
    holder     TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

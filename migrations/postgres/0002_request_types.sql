-- What analysis reads from a case's transcript.
CREATE TABLE case_requests (
    case_id TEXT COLLATE "C" PRIMARY KEY REFERENCES cases (id) ON DELETE CASCADE,
    request TEXT NOT NULL,
    -- The embedding model's id, and one signed byte for each dimension.
    model   TEXT NOT NULL,
    vector  BYTEA NOT NULL,
    mode    TEXT
);

-- Apart from the vectors, so that changing many cases' type rewrites little.
CREATE TABLE case_types (
    case_id  TEXT COLLATE "C" PRIMARY KEY REFERENCES cases (id) ON DELETE CASCADE,
    agent    TEXT COLLATE "C" NOT NULL,
    label    TEXT COLLATE "C",
    -- A hash of the id: the first rows in this order are a fair sample, and the same one each time.
    draw     BIGINT NOT NULL,
    type_id  TEXT COLLATE "C",
    -- new, provisional, reconsider, subdivide or settled: see `Standing`.
    standing TEXT NOT NULL
);
CREATE INDEX case_types_by_draw ON case_types (agent, draw);
CREATE INDEX case_types_by_type ON case_types (type_id, draw) WHERE type_id IS NOT NULL;
CREATE INDEX case_types_unsettled ON case_types (agent, standing, draw) WHERE standing <> 'settled';

-- Cases that a worker is embedding, which others pass over.
CREATE TABLE analysis_claims (
    case_id    TEXT COLLATE "C" PRIMARY KEY REFERENCES cases (id) ON DELETE CASCADE,
    expires_at BIGINT NOT NULL
);

-- The current version of each agent's request types.
CREATE TABLE catalogues (
    agent        TEXT COLLATE "C" PRIMARY KEY,
    version      BIGINT NOT NULL,
    model        TEXT NOT NULL,
    published_at BIGINT NOT NULL,
    -- How many rows type_examples had; fewer means that a case was erased or redacted further.
    examples     BIGINT NOT NULL,
    cases        BIGINT NOT NULL,
    types        TEXT NOT NULL,
    vectors      BYTEA NOT NULL
);

CREATE TABLE type_examples (
    agent   TEXT COLLATE "C" NOT NULL,
    type_id TEXT COLLATE "C" NOT NULL,
    place   BIGINT NOT NULL,
    case_id TEXT COLLATE "C" NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    PRIMARY KEY (agent, type_id, place)
);
CREATE INDEX type_examples_by_case ON type_examples (case_id);

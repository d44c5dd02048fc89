-- Requests for each of the producer's request types, failed ones included. A day is written 2026-11-24.
CREATE TABLE traffic_counts (
    agent        TEXT NOT NULL,
    day          TEXT NOT NULL,
    request_type TEXT NOT NULL,
    requests     REAL NOT NULL,
    PRIMARY KEY (agent, day, request_type)
);

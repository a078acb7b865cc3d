-- The settings that runs worked by, each set once.
CREATE TABLE bases (
    shop   TEXT NOT NULL,
    digest BIGINT NOT NULL,
    body   TEXT NOT NULL, -- JSON
    PRIMARY KEY (shop, digest)
);

ALTER TABLE runs ADD COLUMN basis BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN payouts TEXT NOT NULL DEFAULT 'null'; -- JSON
ALTER TABLE runs ADD COLUMN first_run BIGINT NOT NULL DEFAULT 0;  -- of those that its report sums up
-- Where the cases stood when the run ended.
ALTER TABLE runs ADD COLUMN last_case BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN last_event BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN open_cases BIGINT NOT NULL DEFAULT 0;

-- A case as it stood at the end of last_run, copied just before it changed. A new case costs nothing here.
CREATE TABLE case_versions (
    shop        TEXT NOT NULL,
    last_run    BIGINT NOT NULL,
    number      BIGINT NOT NULL,
    kind        TEXT NOT NULL,
    state       TEXT NOT NULL,
    severity    TEXT NOT NULL,
    provider    TEXT NOT NULL,
    currency    TEXT NOT NULL,
    at_risk     TEXT NOT NULL,
    opened_at   BIGINT NOT NULL,
    opened_run  BIGINT NOT NULL,
    closed_at   BIGINT NOT NULL,
    closed_run  BIGINT NOT NULL,
    explanation TEXT NOT NULL,
    details     TEXT NOT NULL,
    assignee    TEXT NOT NULL,
    urgency     BIGINT NOT NULL,
    size        BIGINT NOT NULL,
    PRIMARY KEY (shop, number, last_run)
);
CREATE INDEX case_versions_by_run ON case_versions (shop, last_run);

-- Only the approval and checked_at are ever updated.
CREATE TABLE closes (
    id          BIGSERIAL PRIMARY KEY,
    shop        TEXT NOT NULL,
    month       TEXT NOT NULL,
    revision    BIGINT NOT NULL,
    prepared_by TEXT NOT NULL,
    prepared_at BIGINT NOT NULL,
    approved_by TEXT NOT NULL,
    approved_at BIGINT NOT NULL,
    checked_at  BIGINT NOT NULL,
    -- Where the cases stood.
    first_run   BIGINT NOT NULL,
    last_run    BIGINT NOT NULL,
    last_event  BIGINT NOT NULL,
    open_cases  BIGINT NOT NULL,
    body        TEXT NOT NULL,  -- JSON: the figures, and the report that they come from
    movements   BYTEA NOT NULL, -- gzipped JSON, a line for each
    UNIQUE (shop, month, revision)
);

-- The cases as they stood when a month was prepared. Unlike their versions, these are never pruned.
CREATE TABLE close_cases AS SELECT * FROM case_versions;
ALTER TABLE close_cases RENAME COLUMN last_run TO close_id;
CREATE INDEX close_cases_by_close ON close_cases (close_id);

CREATE TABLE close_adjustments (
    id       BIGSERIAL PRIMARY KEY,
    close_id BIGINT NOT NULL,
    found_by TEXT NOT NULL,
    found_at BIGINT NOT NULL,
    movement TEXT NOT NULL -- JSON
);
CREATE INDEX close_adjustments_by_close ON close_adjustments (close_id);

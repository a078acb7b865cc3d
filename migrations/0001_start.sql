-- Times are microseconds since 1970, and 0 means none. Amounts are decimal text.
-- Every table starts with the shop, so that several configurations can share one database.

CREATE TABLE leases (
    shop       TEXT PRIMARY KEY,
    holder     TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE runs (
    shop       TEXT NOT NULL,
    number     BIGINT NOT NULL,
    id         TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    complete   BOOLEAN NOT NULL,
    summary    TEXT NOT NULL, -- JSON
    PRIMARY KEY (shop, number)
);

CREATE TABLE progress (
    shop TEXT PRIMARY KEY,
    run  BIGINT NOT NULL, -- the last finished one
    body TEXT NOT NULL    -- JSON: checkpoints and watched groups
);

CREATE TABLE fingerprints (
    id   BIGSERIAL PRIMARY KEY,
    shop TEXT NOT NULL,
    body BYTEA NOT NULL
);

CREATE TABLE cases (
    shop          TEXT NOT NULL,
    number        BIGINT NOT NULL,
    anchor        BIGINT NOT NULL, -- a hash of the first order id, or else payment id
    kind          TEXT NOT NULL,
    state         TEXT NOT NULL,
    severity      TEXT NOT NULL,
    provider      TEXT NOT NULL,
    currency      TEXT NOT NULL,
    at_risk       TEXT NOT NULL,
    opened_at     BIGINT NOT NULL,
    opened_run    BIGINT NOT NULL,
    closed_at     BIGINT NOT NULL,
    closed_run    BIGINT NOT NULL, -- 0 unless closed
    stake         BIGINT NOT NULL, -- a hash of the amounts; an acceptance holds while it stays the same
    explanation   TEXT NOT NULL,
    details       TEXT NOT NULL,   -- JSON: the rest of the finding, and what was tried
    evidence      TEXT NOT NULL,   -- JSON: both sides as last read
    charged       TEXT NOT NULL,   -- the amount and time that a customer would quote
    charged_at    BIGINT NOT NULL,
    revision      BIGINT NOT NULL, -- counts the changes of the amounts, from 1
    approved      BOOLEAN NOT NULL,
    proposed_by   TEXT NOT NULL,   -- the first of two people to accept
    assignee      TEXT NOT NULL DEFAULT '',
    snoozed_until BIGINT NOT NULL DEFAULT 0,
    -- Copies for the queue's index.
    urgency       BIGINT NOT NULL, -- the severity's place, 0 for the worst
    size          BIGINT NOT NULL, -- at_risk in hundredths, only to sort by
    teams         TEXT NOT NULL,   -- each between commas
    id_bits       BIGINT NOT NULL, -- a Bloom filter of the order and payment ids
    PRIMARY KEY (shop, number)
);
CREATE INDEX cases_by_anchor ON cases (shop, anchor);
CREATE INDEX cases_by_closing ON cases (shop, closed_run);
-- The queue's order, followed by all that people filter or search by. Scanning it never touches the wide rows,
-- and one index costs a run far less than one for each filter would.
CREATE INDEX cases_by_urgency ON cases (shop, state DESC, urgency, size DESC, number,
    snoozed_until, id_bits, charged, charged_at, kind, provider, currency, opened_at, assignee, proposed_by, teams);

-- The open cases, summed as they change, so that the overview need not read them.
CREATE TABLE case_tallies (
    shop     TEXT NOT NULL,
    day      BIGINT NOT NULL, -- of opening: days since 1970 in UTC
    kind     TEXT NOT NULL,
    severity TEXT NOT NULL,
    currency TEXT NOT NULL,
    cases    BIGINT NOT NULL,
    at_risk  TEXT NOT NULL,
    PRIMARY KEY (shop, day, kind, severity, currency)
);

CREATE TABLE case_events (
    id          BIGSERIAL PRIMARY KEY,
    shop        TEXT NOT NULL,
    case_number BIGINT NOT NULL,
    at          BIGINT NOT NULL,
    actor       TEXT NOT NULL,
    type        TEXT NOT NULL,
    detail      TEXT NOT NULL
);
CREATE INDEX case_events_by_case ON case_events (case_number);

CREATE TABLE outbox (
    id   BIGSERIAL PRIMARY KEY,
    shop TEXT NOT NULL,
    body BYTEA NOT NULL
);

-- What a provider cannot be asked again.
CREATE TABLE memory (
    shop     TEXT NOT NULL,
    provider TEXT NOT NULL,
    key      BYTEA NOT NULL,
    name     BYTEA NOT NULL,
    value    BYTEA NOT NULL,
    PRIMARY KEY (shop, provider, key, name)
);

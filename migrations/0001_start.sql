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
    basis      BIGINT NOT NULL DEFAULT 0,
    payouts    TEXT NOT NULL DEFAULT 'null', -- JSON
    first_run  BIGINT NOT NULL DEFAULT 0,    -- of those that its report sums up
    -- Where the cases stood when the run ended.
    last_case  BIGINT NOT NULL DEFAULT 0,
    last_event BIGINT NOT NULL DEFAULT 0,
    open_cases BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (shop, number)
);
-- A schedule of frequent runs prunes after each of them.
CREATE INDEX runs_by_start ON runs (shop, started_at);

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
    state         TEXT NOT NULL DEFAULT 'open',
    severity      TEXT NOT NULL,
    provider      TEXT NOT NULL,
    currency      TEXT NOT NULL,
    at_risk       TEXT NOT NULL,
    opened_at     BIGINT NOT NULL,
    opened_run    BIGINT NOT NULL,
    closed_at     BIGINT NOT NULL DEFAULT 0,
    closed_run    BIGINT NOT NULL DEFAULT 0, -- 0 unless closed
    stake         BIGINT NOT NULL, -- a hash of the amounts; an acceptance holds while it stays the same
    explanation   TEXT NOT NULL,
    details       TEXT NOT NULL,   -- JSON: the rest of the finding, and what was tried
    evidence      TEXT NOT NULL,   -- JSON: both sides as last read
    charged       TEXT NOT NULL,   -- the amount and time that a customer would quote
    charged_at    BIGINT NOT NULL,
    revision      BIGINT NOT NULL DEFAULT 1, -- counts the changes of the amounts, from 1
    approved      BOOLEAN NOT NULL DEFAULT FALSE,
    proposed_by   TEXT NOT NULL DEFAULT '',   -- the first of two people to accept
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
-- These cost a new case nothing.
CREATE INDEX cases_by_closing ON cases (shop, closed_run) WHERE closed_run > 0;
CREATE INDEX cases_by_snooze ON cases (shop, state, snoozed_until) WHERE snoozed_until > 0;
CREATE INDEX cases_proposed ON cases (shop, state, proposed_by) WHERE proposed_by > '';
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

-- The settings that runs worked by, each set once.
CREATE TABLE bases (
    shop   TEXT NOT NULL,
    digest BIGINT NOT NULL,
    body   TEXT NOT NULL, -- JSON
    PRIMARY KEY (shop, digest)
);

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
    last_case   BIGINT NOT NULL,
    last_event  BIGINT NOT NULL,
    open_cases  BIGINT NOT NULL,
    body        TEXT NOT NULL,  -- JSON: the figures, and the report that they come from
    movements   BYTEA NOT NULL, -- gzipped JSON, a line for each
    UNIQUE (shop, month, revision)
);

-- The cases as they stood when a month was prepared. Unlike their versions, these are never pruned.
CREATE TABLE close_cases (
    shop        TEXT NOT NULL,
    close_id    BIGINT NOT NULL,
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
    size        BIGINT NOT NULL
);
CREATE INDEX close_cases_by_close ON close_cases (close_id);

CREATE TABLE close_adjustments (
    id       BIGSERIAL PRIMARY KEY,
    close_id BIGINT NOT NULL,
    found_by TEXT NOT NULL,
    found_at BIGINT NOT NULL,
    movement TEXT NOT NULL -- JSON
);
CREATE INDEX close_adjustments_by_close ON close_adjustments (close_id);

CREATE TABLE inbox_events (
    id           BIGSERIAL PRIMARY KEY,
    shop         TEXT NOT NULL,
    provider     TEXT NOT NULL,
    event_key    TEXT NOT NULL,   -- the event's id; of a rejected request a digest, so that it cannot take a real event's place
    event_id     TEXT NOT NULL,
    type         TEXT NOT NULL,
    payment_id   TEXT NOT NULL,
    order_ref    TEXT NOT NULL,
    status       TEXT NOT NULL,   -- of the payment after the event
    lane         BIGINT NOT NULL, -- a hash of the shop, the provider and the payment
    occurred_at  BIGINT NOT NULL,
    received_at  BIGINT NOT NULL,
    signature    TEXT NOT NULL,
    state        TEXT NOT NULL,
    due_at       BIGINT NOT NULL, -- 0 unless another attempt will be made
    last_error   TEXT NOT NULL,
    attempts     BIGINT NOT NULL DEFAULT 0,
    failures     BIGINT NOT NULL DEFAULT 0,
    history      TEXT NOT NULL DEFAULT '[]', -- JSON: the latest attempts
    repeat_from  BIGINT NOT NULL DEFAULT 0,
    hastened     BOOLEAN NOT NULL DEFAULT FALSE,
    forced       BOOLEAN NOT NULL DEFAULT FALSE,
    told         BOOLEAN NOT NULL DEFAULT FALSE,
    header       TEXT NOT NULL,   -- JSON; blank once the payload is erased
    body         BYTEA,           -- the drivers may write an empty one as NULL
    UNIQUE (shop, provider, event_key)
);
CREATE INDEX inbox_by_lane ON inbox_events (lane);
CREATE INDEX inbox_by_state ON inbox_events (shop, provider, state, received_at);
CREATE INDEX inbox_due ON inbox_events (shop, provider, due_at) WHERE due_at > 0;
CREATE INDEX inbox_with_payload ON inbox_events (shop, received_at) WHERE header <> '';

-- One worker at a time has a lane. The claim of a process that died runs out.
CREATE TABLE inbox_claims (
    lane       BIGINT PRIMARY KEY,
    holder     TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE inbox_health (
    shop            TEXT NOT NULL,
    provider        TEXT NOT NULL,
    failures        BIGINT NOT NULL DEFAULT 0, -- deliveries in a row
    failing_since   BIGINT NOT NULL DEFAULT 0,
    last_error      TEXT NOT NULL DEFAULT '',
    -- What people have been told.
    told_failing    BOOLEAN NOT NULL DEFAULT FALSE,
    told_rejecting  BOOLEAN NOT NULL DEFAULT FALSE,
    told_events_at  BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (shop, provider)
);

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

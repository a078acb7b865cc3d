-- Totals keep the decimals that taxes gave them, and fall with each refund.
CREATE TYPE order_status_enum AS ENUM ('pending', 'completed', 'draft', 'archived', 'canceled', 'requires_action');
CREATE TABLE "order" (
  id text PRIMARY KEY, display_id serial, version integer NOT NULL DEFAULT 1, status order_status_enum NOT NULL, currency_code text NOT NULL,
  created_at timestamptz NOT NULL, updated_at timestamptz NOT NULL, canceled_at timestamptz, deleted_at timestamptz);
CREATE INDEX ON "order" (display_id) WHERE deleted_at IS NULL;
CREATE TABLE order_summary (id text PRIMARY KEY, order_id text NOT NULL, version integer NOT NULL, totals jsonb, updated_at timestamptz NOT NULL, deleted_at timestamptz);
CREATE INDEX ON order_summary (order_id, version) WHERE deleted_at IS NULL;
CREATE TABLE order_payment_collection (
  order_id varchar(255), payment_collection_id varchar(255), id varchar(255) NOT NULL, deleted_at timestamptz, PRIMARY KEY (order_id, payment_collection_id));
CREATE INDEX ON order_payment_collection (payment_collection_id) WHERE deleted_at IS NULL;
CREATE TABLE payment_session (id text PRIMARY KEY, payment_collection_id text NOT NULL, provider_id text NOT NULL, amount numeric NOT NULL, data jsonb NOT NULL, deleted_at timestamptz);
CREATE INDEX ON payment_session (payment_collection_id) WHERE deleted_at IS NULL;
CREATE TABLE payment (
  id text PRIMARY KEY, payment_collection_id text NOT NULL, payment_session_id text NOT NULL, provider_id text NOT NULL, amount numeric NOT NULL, data jsonb,
  captured_at timestamptz, canceled_at timestamptz, deleted_at timestamptz);
CREATE INDEX ON payment (payment_collection_id) WHERE deleted_at IS NULL;
CREATE TABLE capture (id text PRIMARY KEY, payment_id text NOT NULL REFERENCES payment, amount numeric NOT NULL, deleted_at timestamptz);
CREATE INDEX ON capture (payment_id) WHERE deleted_at IS NULL;
CREATE TABLE refund (id text PRIMARY KEY, payment_id text NOT NULL REFERENCES payment, amount numeric NOT NULL, deleted_at timestamptz);
CREATE INDEX ON refund (payment_id) WHERE deleted_at IS NULL;
CREATE TABLE currency (code text PRIMARY KEY, decimal_digits integer NOT NULL DEFAULT 0);

INSERT INTO currency VALUES ('eur', 2), ('jpy', 0), ('huf', 0);
INSERT INTO "order" (id, display_id, version, status, currency_code, created_at, updated_at)
  SELECT 'order_' || n, n, 2, CASE state WHEN 'canceled' THEN 'canceled' WHEN 'cart' THEN 'draft' ELSE 'pending' END::order_status_enum, 'eur',
         placed AT TIME ZONE 'UTC', placed AT TIME ZONE 'UTC' FROM planted;
INSERT INTO order_summary (id, order_id, version, totals, updated_at)
  SELECT 'ordsum_' || n || version, 'order_' || n, version, jsonb_build_object('current_order_total', CASE version WHEN 1 THEN 7 ELSE 100.0034 + credit - refunded END),
         placed AT TIME ZONE 'UTC' FROM planted, generate_series(1, 2) version;
INSERT INTO payment_session (id, payment_collection_id, provider_id, amount, data)
  SELECT 'payses_' || n, 'pay_col_' || n, 'pp_stripe_stripe', 100.0034, jsonb_build_object('id', intent) FROM planted WHERE state NOT IN ('cart', 'cash')
  UNION ALL
  SELECT 'payses_other' || n, 'pay_col_other' || n, 'pp_system_default', CASE state WHEN 'cash' THEN 100 ELSE credit END, '{}' FROM planted WHERE state = 'cash' OR credit > 0;
INSERT INTO order_payment_collection (order_id, payment_collection_id, id)
  SELECT 'order_' || substring(id FROM '\d+'), payment_collection_id, 'ordpay_' || id FROM payment_session;
INSERT INTO payment (id, payment_collection_id, payment_session_id, provider_id, amount, data)
  SELECT replace(id, 'payses', 'pay'), payment_collection_id, id, provider_id, amount, data FROM payment_session
  WHERE id NOT IN (SELECT 'payses_' || n FROM planted WHERE paid = 0 AND state <> 'authorized');
INSERT INTO capture (id, payment_id, amount) SELECT 'capt_' || n, 'pay_' || n, paid + 0.0034 FROM planted WHERE paid > 0;
INSERT INTO refund (id, payment_id, amount) SELECT 'ref_' || n || half, 'pay_' || n, refunded / 2 FROM planted, generate_series(1, 2) half WHERE refunded > 0;

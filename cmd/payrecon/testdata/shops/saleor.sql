-- Odd orders were paid through the Stripe app, and even ones through the older plugin.
CREATE TABLE order_order (
  id uuid PRIMARY KEY, number integer NOT NULL UNIQUE, status varchar(32) NOT NULL, charge_status varchar(32) NOT NULL DEFAULT 'none',
  checkout_token varchar(36) NOT NULL DEFAULT '', currency varchar(3) NOT NULL, total_gross_amount numeric(20,3) NOT NULL,
  total_charged_amount numeric(20,3) NOT NULL DEFAULT 0, created_at timestamptz NOT NULL, updated_at timestamptz NOT NULL);
CREATE INDEX ON order_order (created_at);
CREATE INDEX ON order_order (updated_at);
CREATE TABLE payment_transactionitem (
  id serial PRIMARY KEY, token uuid NOT NULL UNIQUE, order_id uuid REFERENCES order_order, checkout_id uuid, psp_reference varchar(512),
  app_identifier varchar(256), currency varchar(3) NOT NULL DEFAULT 'EUR', authorized_value numeric(20,3) NOT NULL DEFAULT 0,
  charged_value numeric(20,3) NOT NULL DEFAULT 0, refunded_value numeric(20,3) NOT NULL DEFAULT 0, refund_pending_value numeric(20,3) NOT NULL DEFAULT 0);
CREATE INDEX ON payment_transactionitem (order_id);
CREATE TABLE payment_payment (
  id serial PRIMARY KEY, order_id uuid REFERENCES order_order, gateway varchar(255) NOT NULL, psp_reference varchar(512),
  total numeric(20,3) NOT NULL, captured_amount numeric(20,3) NOT NULL, is_active boolean NOT NULL DEFAULT true);
CREATE INDEX ON payment_payment (order_id);
CREATE INDEX ON payment_payment (psp_reference);
CREATE TABLE payment_transaction (
  id serial PRIMARY KEY, payment_id integer NOT NULL REFERENCES payment_payment, kind varchar(25) NOT NULL, is_success boolean NOT NULL, amount numeric(20,3) NOT NULL,
  action_required boolean NOT NULL DEFAULT false);
CREATE INDEX ON payment_transaction (payment_id);

INSERT INTO order_order (id, number, status, currency, total_gross_amount, created_at, updated_at)
  SELECT md5(n::text)::uuid, n, CASE state WHEN 'canceled' THEN 'canceled' WHEN 'cart' THEN 'draft' ELSE 'unfulfilled' END, 'EUR', 100 + credit,
         placed AT TIME ZONE 'UTC', placed AT TIME ZONE 'UTC' FROM planted;
INSERT INTO payment_transactionitem (token, order_id, psp_reference, app_identifier, authorized_value, charged_value, refunded_value)
  SELECT ('00000000-0000-4000-8000-' || lpad(n::text, 12, '0'))::uuid, md5(n::text)::uuid, intent, 'saleor.app.payment.stripe',
         CASE state WHEN 'authorized' THEN 100 ELSE 0 END, paid - refunded, refunded FROM planted WHERE n % 2 = 1 AND state NOT IN ('cart', 'cash');
INSERT INTO payment_transactionitem (token, order_id, charged_value)
  SELECT gen_random_uuid(), md5(n::text)::uuid, CASE state WHEN 'cash' THEN 100 ELSE credit END FROM planted WHERE state = 'cash' OR credit > 0;
INSERT INTO payment_payment (id, order_id, gateway, psp_reference, total, captured_amount)
  SELECT n, md5(n::text)::uuid, 'saleor.payments.stripe', intent, 100, paid - refunded FROM planted WHERE n % 2 = 0 AND state NOT IN ('cart', 'cash');
INSERT INTO payment_transaction (payment_id, kind, is_success, amount)
  SELECT n, kind, success, amount FROM planted JOIN payment_payment ON id = n,
    LATERAL (VALUES ('capture', true, paid), ('refund', true, refunded), ('refund', false, 5)) t (kind, success, amount) WHERE amount > 0;

-- For either database. Order 1021 has the payment that a webhook completed without completing the order.
CREATE TABLE spree_orders (
  id integer PRIMARY KEY, number varchar(32), state varchar(255), payment_state varchar(255), total decimal(10,2) NOT NULL,
  payment_total decimal(10,2), currency varchar(255), completed_at DATETIME, created_at DATETIME, updated_at DATETIME);
CREATE INDEX orders_number ON spree_orders (number);
CREATE INDEX orders_completed ON spree_orders (completed_at);
CREATE TABLE spree_payment_methods (id integer PRIMARY KEY, type varchar(255), available_to_users boolean DEFAULT true);
CREATE TABLE spree_payments (
  id integer PRIMARY KEY, order_id integer, payment_method_id integer, amount decimal(10,2) NOT NULL, state varchar(255), response_code varchar(255));
CREATE INDEX payments_order ON spree_payments (order_id);
CREATE TABLE spree_refunds (id integer PRIMARY KEY, payment_id integer, amount decimal(10,2) NOT NULL, transaction_id varchar(255));
CREATE INDEX refunds_payment ON spree_refunds (payment_id);

INSERT INTO spree_payment_methods (id, type) VALUES (1, 'SolidusStripe::PaymentMethod'), (2, 'Spree::PaymentMethod::Check'), (3, 'Spree::PaymentMethod::StoreCredit');
INSERT INTO spree_orders (id, number, state, total, currency, completed_at, created_at, updated_at)
  SELECT n - 1000, CONCAT('R', n), CASE state WHEN 'canceled' THEN 'canceled' WHEN 'cart' THEN 'cart' WHEN 'unpaid' THEN 'confirm' ELSE 'complete' END,
         100 + credit, 'EUR', CASE WHEN state NOT IN ('cart', 'unpaid') THEN placed END, placed, placed FROM planted;
INSERT INTO spree_payments
  SELECT n, n - 1000, 1, 100, CASE WHEN paid > 0 OR n = 1021 THEN 'completed' WHEN state = 'authorized' THEN 'pending' ELSE 'failed' END, intent
  FROM planted WHERE state NOT IN ('cart', 'cash');
INSERT INTO spree_payments SELECT n + 1000, n - 1000, 2, 100, 'completed', NULL FROM planted WHERE state = 'cash';
INSERT INTO spree_payments SELECT n + 2000, n - 1000, 3, credit, 'completed', '1-SC-1' FROM planted WHERE credit > 0;
INSERT INTO spree_payments SELECT n + 3000, n - 1000, 3, 15, 'invalid', NULL FROM planted WHERE state = 'paid';
INSERT INTO spree_refunds SELECT n, n, refunded, 're_1' FROM planted WHERE refunded > 0;

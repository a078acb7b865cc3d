-- For any database. Cash is not taken here.
CREATE TABLE customers (id integer PRIMARY KEY, status varchar(20), created_at DATETIME);
CREATE TABLE orders (
  id integer PRIMARY KEY, order_number varchar(20), status varchar(20), total_cents integer, refunded_cents integer, currency char(3),
  stripe_client_secret varchar(99), created_at DATETIME, updated_at DATETIME);
CREATE TABLE order_items (id integer PRIMARY KEY, order_id integer, price integer, created_at DATETIME);
CREATE TABLE payments (id integer PRIMARY KEY, order_id integer, status varchar(20), amount integer, currency char(3), gateway_ref varchar(99), created_at DATETIME);
CREATE INDEX payments_order ON payments (order_id);

INSERT INTO orders
  SELECT n, CONCAT('A-', n), CASE state WHEN 'paid' THEN CASE n % 2 WHEN 0 THEN 'Paid' ELSE 'shipped' END WHEN 'canceled' THEN 'cancelled'
                                        WHEN 'unpaid' THEN 'awaiting payment' ELSE state END,
         10000, refunded * 100, 'eur', CONCAT(intent, '_secret_1'), placed, placed FROM planted WHERE state <> 'cash';
INSERT INTO payments (id, order_id, gateway_ref) SELECT n, n, intent FROM planted WHERE intent IS NOT NULL;

-- What every WooCommerce has, whichever tables hold its orders. Odd orders have a display number, which is another order's id.
CREATE TABLE wp_options (option_id bigint unsigned AUTO_INCREMENT PRIMARY KEY, option_name varchar(191) NOT NULL UNIQUE, option_value longtext NOT NULL);
CREATE TABLE wp_posts (
  ID bigint unsigned AUTO_INCREMENT PRIMARY KEY, post_date datetime NOT NULL, post_date_gmt datetime NOT NULL, post_modified_gmt datetime NOT NULL,
  post_status varchar(20) NOT NULL DEFAULT 'publish', post_parent bigint unsigned NOT NULL DEFAULT 0, post_type varchar(20) NOT NULL DEFAULT 'post',
  KEY type_status_date (post_type, post_status, post_date, ID), KEY post_parent (post_parent)) COLLATE utf8mb4_unicode_520_ci;
CREATE TABLE wp_postmeta (
  meta_id bigint unsigned AUTO_INCREMENT PRIMARY KEY, post_id bigint unsigned NOT NULL, meta_key varchar(255), meta_value longtext,
  KEY post_id (post_id), KEY meta_key (meta_key(191))) COLLATE utf8mb4_unicode_520_ci;
CREATE TABLE wp_wc_orders (
  id bigint unsigned PRIMARY KEY, status varchar(20), currency varchar(10), type varchar(20), total_amount decimal(26,8),
  date_created_gmt datetime, date_updated_gmt datetime, parent_order_id bigint unsigned, payment_method varchar(100), transaction_id varchar(100),
  KEY status (status), KEY date_created (date_created_gmt), KEY type_status_date (type, status, date_created_gmt),
  KEY parent_order_id (parent_order_id), KEY date_updated (date_updated_gmt)) COLLATE utf8mb4_unicode_520_ci;
CREATE TABLE wp_wc_order_operational_data (order_id bigint unsigned UNIQUE, date_paid_gmt datetime);
CREATE TABLE wp_wc_orders_meta (
  id bigint unsigned AUTO_INCREMENT PRIMARY KEY, order_id bigint unsigned, meta_key varchar(255), meta_value text,
  KEY meta_key_value (meta_key(50), meta_value(20)), KEY order_id_meta_key_meta_value (order_id, meta_key(100), meta_value(82))) COLLATE utf8mb4_unicode_520_ci;

INSERT INTO wp_options (option_name, option_value) VALUES ('woocommerce_version', '9.4.1'), ('woocommerce_custom_orders_table_enabled', 'yes');
INSERT INTO wp_wc_orders
  SELECT n, CASE WHEN state = 'canceled' THEN 'wc-cancelled' WHEN refunded = 100 THEN 'wc-refunded' WHEN state = 'paid' THEN 'wc-processing'
                 WHEN state = 'cash' THEN 'wc-completed' WHEN state = 'cart' THEN 'wc-checkout-draft' WHEN state = 'authorized' THEN 'wc-on-hold' ELSE 'wc-pending' END,
         'EUR', 'shop_order', 100, placed, placed, 0, CASE state WHEN 'cash' THEN 'cod' WHEN 'cart' THEN '' ELSE IF(n % 2, 'stripe', 'stripe_ideal') END, NULL FROM planted;
INSERT INTO wp_wc_orders SELECT n + 1000, 'wc-completed', 'EUR', 'shop_order_refund', -refunded, placed, placed, n, NULL, NULL FROM planted WHERE refunded > 0;
INSERT INTO wp_wc_orders SELECT n + 2000, 'wc-active', 'EUR', 'shop_subscription', 100, placed, placed, n, 'stripe', NULL FROM planted WHERE n = 1001;
INSERT INTO wp_wc_orders_meta (order_id, meta_key, meta_value)
  SELECT n, '_stripe_intent_id', intent FROM planted WHERE intent IS NOT NULL UNION ALL SELECT n, '_order_number', CONCAT(n + 2) FROM planted WHERE n % 2
  UNION ALL SELECT n, '_stripe_charge_captured', IF(paid, 'yes', 'no') FROM planted WHERE paid OR state = 'authorized';
INSERT INTO wp_wc_order_operational_data SELECT n, IF(paid, placed, NULL) FROM planted;

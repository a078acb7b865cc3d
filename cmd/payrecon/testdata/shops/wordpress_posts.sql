-- Moves the orders into posts, and leaves the other tables empty.
UPDATE wp_options SET option_value = 'no' WHERE option_name = 'woocommerce_custom_orders_table_enabled';
INSERT INTO wp_posts SELECT id, date_created_gmt + INTERVAL 9 HOUR, date_created_gmt, date_updated_gmt, status, parent_order_id, type FROM wp_wc_orders;
INSERT IGNORE INTO wp_posts VALUES (1, NOW(), NOW(), NOW(), 'publish', 0, 'product'), (2, NOW(), 0, 0, 'auto-draft', 0, 'shop_order');
INSERT INTO wp_postmeta (post_id, meta_key, meta_value)
  SELECT order_id, meta_key, meta_value FROM wp_wc_orders_meta
  UNION ALL SELECT id, '_order_total', CAST(total_amount AS decimal(10,3)) FROM wp_wc_orders
  UNION ALL SELECT id, '_refund_amount', CAST(-total_amount AS decimal(9,2)) FROM wp_wc_orders WHERE total_amount < 0
  UNION ALL SELECT id, '_order_currency', currency FROM wp_wc_orders
  UNION ALL SELECT id, '_transaction_id', transaction_id FROM wp_wc_orders WHERE transaction_id <> ''
  UNION ALL SELECT order_id, '_date_paid', UNIX_TIMESTAMP(date_paid_gmt) FROM wp_wc_order_operational_data WHERE date_paid_gmt IS NOT NULL
  UNION ALL SELECT id, '_payment_method', payment_method FROM wp_wc_orders;
DELETE FROM wp_wc_orders;
DELETE FROM wp_wc_orders_meta;

name: WooCommerce (HPOS)
databases: [mysql]
table: wc_orders
tables:
  wc_orders: [id, type, status, currency, total_amount, payment_method, parent_order_id, date_created_gmt, date_updated_gmt]
  wc_orders_meta: [order_id, meta_key, meta_value]
# A shop that keeps its orders in posts may have these tables too, empty or stale.
when: {table: options, has: "option_name = 'woocommerce_custom_orders_table_enabled' AND option_value = 'yes'"}
about: |
  Refunds are rows of the same table. An order on hold counts as unpaid. Orders of other gateways are left out.
  The reference is the display number, where a plugin makes it differ from the id.
query: |
  SELECT o.id AS order_id, number.meta_value AS reference, intent.meta_value AS payment_id,
         CASE WHEN o.payment_method LIKE 'stripe%' THEN 'stripe' ELSE coalesce(nullif(o.payment_method, ''), 'other') END AS provider,
         o.status, o.total_amount AS amount, o.currency,
         (SELECT -sum(r.total_amount) FROM {wc_orders} r WHERE r.parent_order_id = o.id AND r.type = 'shop_order_refund') AS refunded,
         o.date_created_gmt AS created_at, o.date_updated_gmt AS updated_at
  FROM {wc_orders} o
  LEFT JOIN {wc_orders_meta} intent ON intent.order_id = o.id AND intent.meta_key = '_stripe_intent_id'
  LEFT JOIN {wc_orders_meta} number ON number.order_id = o.id AND number.meta_key IN ('_order_number', '_order_number_formatted')
  WHERE o.type = 'shop_order'
seen_statuses: SELECT status FROM (SELECT status, type FROM {wc_orders} ORDER BY id DESC LIMIT 5000) newest WHERE type = 'shop_order'
statuses:
  wc-pending: pending
  wc-on-hold: pending
  wc-processing: succeeded
  wc-completed: succeeded
  wc-cancelled: canceled
  wc-refunded: refunded
  wc-failed: failed
  wc-checkout-draft: ignore
  auto-draft: ignore
  draft: ignore
  trash: ignore
order_id: metadata.order_id
linking: |
  A payment links by its id, or by the order's display number that the Stripe gateway puts here.

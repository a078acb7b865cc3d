name: WooCommerce (HPOS)
databases: [mysql]
table: wc_orders
tables:
  wc_orders: [id, type, status, currency, total_amount, payment_method, transaction_id, parent_order_id, date_created_gmt, date_updated_gmt]
  wc_orders_meta: [id, order_id, meta_key, meta_value]
  wc_order_operational_data: [order_id, date_paid_gmt]
# A shop that keeps its orders in posts may have these tables too, empty or stale.
when: {table: options, has: "option_name = 'woocommerce_custom_orders_table_enabled' AND option_value = 'yes'"}
about: |
  Refunds are rows of the same table. An order on hold is paid if it was before the hold. Orders of other gateways are left out,
  and Stripe is owed nothing for one that was given up at Stripe and paid another way: `given_up` joins those.
  Amounts are cut to the decimals that the gateway sends to Stripe.
  The reference is the display number, where a plugin makes it differ from the id.
query: |
  SELECT o.id AS order_id, number.meta_value AS reference, intent.meta_value AS payment_id,
         CASE WHEN o.payment_method LIKE '%stripe%' THEN 'stripe' ELSE coalesce(nullif(o.payment_method, ''), 'other') END AS provider,
         CASE WHEN o.status <> 'wc-on-hold' THEN o.status
              WHEN EXISTS (SELECT 1 FROM {wc_order_operational_data} d WHERE d.order_id = o.id AND d.date_paid_gmt IS NOT NULL) THEN 'wc-on-hold-paid'
              ELSE (SELECT CASE WHEN max(m.meta_key = '_stripe_charge_captured' AND m.meta_value = 'no') THEN 'wc-on-hold-uncaptured'
                                WHEN count(DISTINCT m.meta_key) = 2 THEN 'wc-on-hold-paid'
                                ELSE o.status END
                    FROM {wc_orders_meta} m
                    WHERE m.order_id = o.id AND m.meta_key IN ('_stripe_charge_captured', '_stripe_status_before_hold')) END AS status,
         CASE WHEN given_up.id IS NOT NULL THEN 0
              WHEN o.currency REGEXP 'BIF|CLP|DJF|GNF|JPY|KMF|KRW|MGA|PYG|RWF|VND|VUV|XAF|XOF|XPF' THEN TRUNCATE(o.total_amount, 0)
              WHEN o.currency REGEXP 'BHD|JOD|KWD|OMR|TND' THEN TRUNCATE(o.total_amount, 2)
              ELSE ROUND(o.total_amount, 2) END AS amount, o.currency,
         (SELECT -sum(CASE WHEN o.currency REGEXP 'BIF|CLP|DJF|GNF|JPY|KMF|KRW|MGA|PYG|RWF|VND|VUV|XAF|XOF|XPF' THEN TRUNCATE(r.total_amount, 0)
                           WHEN o.currency REGEXP 'BHD|JOD|KWD|OMR|TND' THEN TRUNCATE(r.total_amount, 2)
                           ELSE ROUND(r.total_amount, 2) END)
          FROM {wc_orders} r
          WHERE r.parent_order_id = o.id AND r.type = 'shop_order_refund' AND given_up.id IS NULL) AS refunded,
         o.date_created_gmt AS created_at, o.date_updated_gmt AS updated_at
  FROM {wc_orders} o
  LEFT JOIN {wc_orders_meta} intent ON intent.order_id = o.id AND intent.meta_key IN ('_stripe_intent_id', '_stripe_checkout_session_id', '_payment_intent_id')
  LEFT JOIN {wc_orders_meta} number ON number.order_id = o.id AND number.meta_key IN ('_order_number', '_order_number_formatted')
  LEFT JOIN {wc_orders_meta} given_up ON given_up.id = intent.id AND o.payment_method <> '' AND o.payment_method NOT LIKE '%stripe%'
    AND o.status NOT IN ('wc-pending', 'wc-on-hold', 'wc-failed', 'wc-cancelled') AND coalesce(o.transaction_id, '') NOT REGEXP '^(ch|py|pi)_'
  WHERE o.type = 'shop_order'
seen_statuses: SELECT status FROM (SELECT status, type FROM {wc_orders} ORDER BY id DESC LIMIT 5000) newest WHERE type = 'shop_order'
statuses:
  wc-pending: pending
  wc-on-hold: pending
  wc-on-hold-paid: paid_on_hold
  wc-on-hold-uncaptured: authorized
  wc-processing: succeeded
  wc-completed: succeeded
  wc-cancelled: canceled
  wc-refunded: refunded
  wc-failed: failed
  wc-checkout-draft: ignore
  auto-draft: ignore
  draft: ignore
  trash: canceled
wordpress: true
webhook_path: /?wc-api=wc_stripe
order_id: metadata.order_id
linking: |
  A payment links by its id or its Checkout Session's, or by the order's display number that the Stripe gateway puts here.

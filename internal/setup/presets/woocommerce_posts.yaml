name: WooCommerce (posts)
databases: [mysql]
table: posts
tables:
  posts: [ID, post_type, post_status, post_parent, post_date_gmt, post_modified_gmt]
  postmeta: [meta_id, post_id, meta_key, meta_value]
when: {table: options, has: "option_name = 'woocommerce_version'"}
about: |
  Orders and refunds are posts. An order on hold is paid if it was before the hold. Orders of other gateways are left out,
  and Stripe is owed nothing for one that was given up at Stripe and paid another way: `given_up` joins those.
  Amounts are cut to the decimals that the gateway sends to Stripe.
  The reference is the display number, where a plugin makes it differ from the id.
  After a move to High-Performance Order Storage these rows go stale: run init again then.
query: |
  SELECT o.ID AS order_id, number.meta_value AS reference, intent.meta_value AS payment_id,
         CASE WHEN method.meta_value LIKE '%stripe%' THEN 'stripe' ELSE coalesce(nullif(method.meta_value, ''), 'other') END AS provider,
         CASE WHEN o.post_status <> 'wc-on-hold' THEN o.post_status
              WHEN EXISTS (SELECT 1 FROM {postmeta} m WHERE m.post_id = o.ID AND m.meta_key = '_date_paid' AND m.meta_value <> '') THEN 'wc-on-hold-paid'
              ELSE (SELECT CASE WHEN max(m.meta_key = '_stripe_charge_captured' AND m.meta_value = 'no') THEN 'wc-on-hold-uncaptured'
                                WHEN count(DISTINCT m.meta_key) = 2 THEN 'wc-on-hold-paid'
                                ELSE o.post_status END
                    FROM {postmeta} m
                    WHERE m.post_id = o.ID AND m.meta_key IN ('_stripe_charge_captured', '_stripe_status_before_hold')) END AS status,
         CASE WHEN given_up.meta_id IS NOT NULL THEN 0
              WHEN currency.meta_value REGEXP 'BIF|CLP|DJF|GNF|JPY|KMF|KRW|MGA|PYG|RWF|VND|VUV|XAF|XOF|XPF' THEN TRUNCATE(CAST(total.meta_value AS DECIMAL(26, 8)), 0)
              WHEN currency.meta_value REGEXP 'BHD|JOD|KWD|OMR|TND' THEN TRUNCATE(CAST(total.meta_value AS DECIMAL(26, 8)), 2)
              ELSE ROUND(CAST(total.meta_value AS DECIMAL(26, 8)), 2) END AS amount, currency.meta_value AS currency,
         (SELECT sum(CASE WHEN currency.meta_value REGEXP 'BIF|CLP|DJF|GNF|JPY|KMF|KRW|MGA|PYG|RWF|VND|VUV|XAF|XOF|XPF' THEN TRUNCATE(CAST(m.meta_value AS DECIMAL(26, 8)), 0)
                          WHEN currency.meta_value REGEXP 'BHD|JOD|KWD|OMR|TND' THEN TRUNCATE(CAST(m.meta_value AS DECIMAL(26, 8)), 2)
                          ELSE ROUND(CAST(m.meta_value AS DECIMAL(26, 8)), 2) END)
          FROM {posts} r JOIN {postmeta} m ON m.post_id = r.ID AND m.meta_key = '_refund_amount'
          WHERE r.post_parent = o.ID AND r.post_type = 'shop_order_refund' AND given_up.meta_id IS NULL) AS refunded,
         o.post_date_gmt AS created_at, o.post_modified_gmt AS updated_at
  FROM {posts} o
  LEFT JOIN {postmeta} intent ON intent.post_id = o.ID AND intent.meta_key IN ('_stripe_intent_id', '_stripe_checkout_session_id', '_payment_intent_id')
  LEFT JOIN {postmeta} number ON number.post_id = o.ID AND number.meta_key IN ('_order_number', '_order_number_formatted')
  LEFT JOIN {postmeta} total ON total.post_id = o.ID AND total.meta_key = '_order_total'
  LEFT JOIN {postmeta} currency ON currency.post_id = o.ID AND currency.meta_key = '_order_currency'
  LEFT JOIN {postmeta} method ON method.post_id = o.ID AND method.meta_key = '_payment_method'
  LEFT JOIN {postmeta} given_up ON given_up.meta_id = intent.meta_id AND method.meta_value <> '' AND method.meta_value NOT LIKE '%stripe%'
    AND o.post_status NOT IN ('wc-pending', 'wc-on-hold', 'wc-failed', 'wc-cancelled')
    AND NOT EXISTS (SELECT 1 FROM {postmeta} m WHERE m.post_id = o.ID AND m.meta_key = '_transaction_id' AND m.meta_value REGEXP '^(ch|py|pi)_')
  WHERE o.post_type = 'shop_order'
seen_statuses: SELECT post_status FROM (SELECT post_status, post_type FROM {posts} ORDER BY ID DESC LIMIT 5000) newest WHERE post_type = 'shop_order'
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

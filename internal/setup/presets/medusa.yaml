name: Medusa v2
databases: [postgres]
table: order
tables:
  order: [id, display_id, version, status, currency_code, created_at, updated_at, deleted_at]
  order_summary: [order_id, version, totals, deleted_at]
  order_payment_collection: [order_id, payment_collection_id, deleted_at]
  payment_session: [id, payment_collection_id, provider_id, data, deleted_at]
  payment: [id, payment_collection_id, provider_id, amount, canceled_at, deleted_at]
  capture: [payment_id, amount, deleted_at]
  refund: [payment_id, amount, deleted_at]
about: |
  Medusa stores no payment status, so the query works one out from Stripe's captures. Its sums can have more decimals
  than Stripe charges, and are rounded as its Stripe provider rounds them. What was paid another way is taken off the amount.
query: |
  SELECT o.display_id AS order_id, session.id AS reference, session.data->>'id' AS payment_id,
         CASE WHEN session.id IS NULL THEN 'other' ELSE 'stripe' END AS provider,
         CASE WHEN o.status = 'canceled' THEN 'canceled'
              WHEN m.captured >= m.amount AND NOT m.outstanding THEN 'succeeded'
              WHEN m.captured > 0 THEN 'underpaid'
              WHEN s.authorized THEN 'authorized'
              ELSE 'pending' END AS status,
         m.amount, m.captured, s.refunded, o.currency_code AS currency,
         o.created_at, o.updated_at
  FROM {order} o
  LEFT JOIN {order_summary} summary ON summary.order_id = o.id AND summary.version = o.version AND summary.deleted_at IS NULL
  LEFT JOIN ({order_payment_collection} link JOIN {payment_session} session USING (payment_collection_id))
    ON link.order_id = o.id AND link.deleted_at IS NULL AND session.deleted_at IS NULL AND session.provider_id LIKE '%stripe%'
  CROSS JOIN LATERAL (
    SELECT CASE WHEN upper(o.currency_code) ~ 'BIF|CLP|DJF|GNF|JPY|KMF|KRW|MGA|PYG|RWF|UGX|VND|VUV|XAF|XOF|XPF' THEN 0 ELSE 2 END AS digits,
           -- Three decimals go up to the next hundredth, which adding this before rounding brings about.
           CASE WHEN upper(o.currency_code) ~ 'BHD|IQD|JOD|KWD|OMR|TND' THEN 0.0045 ELSE 0 END AS up
  ) c
  CROSS JOIN LATERAL (
    SELECT bool_or(stripe AND p.canceled_at IS NULL) AS authorized,
           sum(p.amount) FILTER (WHERE NOT stripe AND p.canceled_at IS NULL) AS elsewhere,
           sum((SELECT round(sum(amount) + up, digits) FROM {capture} WHERE payment_id = p.id AND deleted_at IS NULL)) FILTER (WHERE stripe) AS captured,
           sum((SELECT sum(round(amount + up, digits)) FROM {refund} WHERE payment_id = p.id AND deleted_at IS NULL)) FILTER (WHERE stripe) AS refunded
    FROM {order_payment_collection} l JOIN {payment} p USING (payment_collection_id), LATERAL (SELECT p.provider_id LIKE '%stripe%' AS stripe) way
    WHERE l.order_id = o.id AND l.deleted_at IS NULL AND p.deleted_at IS NULL
  ) s
  CROSS JOIN LATERAL (
    SELECT round(total - least(total, coalesce(s.elsewhere, 0)) + up, digits) AS amount, coalesce(s.captured, 0) AS captured,
           -- A refund lowers the total too, so only Medusa's own balance shows that the order was edited up after one.
           coalesce(s.refunded > 0 AND s.elsewhere IS NULL AND round((summary.totals->>'pending_difference')::numeric, digits) > 0, false) AS outstanding
    FROM (SELECT (summary.totals->>'current_order_total')::numeric AS total) given
  ) m
  WHERE o.deleted_at IS NULL
webhook_path: /hooks/payment/stripe_stripe
order_id: metadata.session_id
linking: |
  Stripe never gets the order's number. A payment links by its id, or by the payment session's id that Medusa puts here.

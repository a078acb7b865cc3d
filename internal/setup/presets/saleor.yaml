name: Saleor
databases: [postgres]
table: order_order
tables:
  order_order: [id, number, status, currency, total_gross_amount, created_at, updated_at]
  payment_transactionitem: [order_id, token, psp_reference, app_identifier, authorized_value, charged_value, refunded_value, refund_pending_value]
  payment_payment: [id, order_id, gateway, psp_reference, captured_amount, is_active]
  payment_transaction: [payment_id, kind, is_success, action_required, amount]
about: |
  Saleor has no status that means paid, so the query works one out from the Stripe app's transactions and the older
  plugin's payments. Both store what is left after refunds. What was paid another way is taken off the amount.
query: |
  WITH payments AS NOT MATERIALIZED (
    SELECT order_id, psp_reference, encode(('TransactionItem:' || token)::bytea, 'base64') AS global_id,
           coalesce(app_identifier ILIKE '%stripe%' OR psp_reference ~ '^pi_', false) AS stripe,
           authorized_value AS authorized, charged_value AS kept, refunded_value + refund_pending_value AS refunded
    FROM {payment_transactionitem}
    UNION ALL
    SELECT order_id, psp_reference, NULL, coalesce(gateway ILIKE '%stripe%' OR psp_reference ~ '^pi_', false),
           (SELECT CASE WHEN bool_or(kind = 'capture') THEN 0 ELSE coalesce(sum(amount), 0) END FROM {payment_transaction} t
            WHERE t.payment_id = p.id AND p.is_active AND kind IN ('auth', 'capture') AND is_success AND NOT action_required),
           captured_amount,
           (SELECT coalesce(sum(amount), 0) FROM {payment_transaction} t WHERE t.payment_id = p.id AND kind = 'refund' AND is_success)
    FROM {payment_payment} p
  )
  SELECT o.number AS order_id, p.global_id AS reference, p.psp_reference AS payment_id,
         CASE WHEN p.stripe THEN 'stripe' ELSE 'other' END AS provider,
         CASE WHEN o.status IN ('canceled', 'expired') THEN o.status
              WHEN s.captured + s.elsewhere >= o.total_gross_amount THEN 'succeeded'
              WHEN s.captured > 0 THEN 'underpaid'
              WHEN s.authorized > 0 THEN 'authorized'
              ELSE 'pending' END AS status,
         greatest(o.total_gross_amount - s.elsewhere, 0) AS amount, s.captured, s.refunded,
         o.currency, o.created_at, o.updated_at
  FROM {order_order} o
  LEFT JOIN payments p ON p.order_id = o.id AND p.stripe
  CROSS JOIN LATERAL (
    SELECT sum(authorized) FILTER (WHERE stripe) AS authorized,
           coalesce(sum(kept + refunded) FILTER (WHERE stripe), 0) AS captured,
           sum(refunded) FILTER (WHERE stripe) AS refunded,
           coalesce(sum(authorized + kept + refunded) FILTER (WHERE NOT stripe), 0) AS elsewhere
    FROM payments WHERE order_id = o.id
  ) s
order_id: metadata.saleor_transaction_id
linking: |
  Stripe never gets the order's number. A payment links by its id, or by the transaction's id that the Stripe app puts here.

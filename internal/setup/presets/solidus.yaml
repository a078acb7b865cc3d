name: Solidus
databases: [postgres, mysql, sqlite]
table: spree_orders
tables:
  spree_orders: [id, number, state, total, currency, completed_at, created_at, updated_at]
  spree_payments: [id, order_id, payment_method_id, state, amount, response_code]
  # Spree has the same tables, but not this column, and labels its payments differently.
  spree_payment_methods: [id, type, available_to_users]
  spree_refunds: [payment_id, amount]
about: |
  payment_state changes with refunds and store credit, so the query works a status out from the Stripe payments.
  What was paid another way is taken off the amount. A checkout that was paid but never completed counts as unpaid.
  Solidus keeps hundredths in every currency, and rounds them away for Stripe in those that have none.
  It rounds a half to the even number, so the query takes 0.001 off a half that follows an even number.
query: |
  SELECT o.number AS order_id, p.response_code AS payment_id,
         CASE WHEN p.id IS NULL THEN 'other' ELSE 'stripe' END AS provider,
         CASE WHEN o.state = 'canceled' THEN 'canceled'
              WHEN o.completed_at IS NULL THEN CASE WHEN p.id IS NULL THEN 'ignore' ELSE 'pending' END
              ELSE (SELECT CASE WHEN count(CASE WHEN s.state = 'completed' THEN 1 END) > 0 THEN 'succeeded'
                                WHEN count(CASE WHEN s.state = 'pending' THEN 1 END) > 0 THEN 'authorized'
                                ELSE 'pending' END
                    FROM {spree_payments} s JOIN {spree_payment_methods} m ON m.id = s.payment_method_id
                    WHERE s.order_id = o.id AND m.type LIKE '%Stripe%') END AS status,
         (SELECT CASE WHEN sum(s.amount) > o.total THEN 0
                      ELSE round((o.total - coalesce(sum(s.amount), 0))
                                 - CASE WHEN (o.total - coalesce(sum(s.amount), 0)) - 2 * round((o.total - coalesce(sum(s.amount), 0)) / 2) = 0.5 THEN 0.001 ELSE 0 END,
                                 coalesce(whole.digits, 2)) END
          FROM {spree_payments} s JOIN {spree_payment_methods} m ON m.id = s.payment_method_id
          WHERE s.order_id = o.id AND m.type NOT LIKE '%Stripe%' AND s.state NOT IN ('failed', 'invalid', 'void')) AS amount,
         (SELECT sum(round(s.amount - CASE WHEN s.amount - 2 * round(s.amount / 2) = 0.5 THEN 0.001 ELSE 0 END, coalesce(whole.digits, 2)))
          FROM {spree_payments} s JOIN {spree_payment_methods} m ON m.id = s.payment_method_id
          WHERE s.order_id = o.id AND m.type LIKE '%Stripe%' AND s.state = 'completed' AND o.completed_at IS NOT NULL) AS captured,
         (SELECT sum(round(r.amount - CASE WHEN r.amount - 2 * round(r.amount / 2) = 0.5 THEN 0.001 ELSE 0 END, coalesce(whole.digits, 2)))
          FROM {spree_refunds} r JOIN {spree_payments} s ON s.id = r.payment_id JOIN {spree_payment_methods} m ON m.id = s.payment_method_id
          WHERE s.order_id = o.id AND m.type LIKE '%Stripe%') AS refunded,
         o.currency, o.created_at, o.updated_at
  FROM {spree_orders} o
  LEFT JOIN ({spree_payments} p JOIN {spree_payment_methods} way ON way.id = p.payment_method_id AND way.type LIKE '%Stripe%')
    ON p.order_id = o.id
  LEFT JOIN (SELECT 0 AS digits) whole
    ON o.currency IN ('BIF', 'CLP', 'DJF', 'GNF', 'ISK', 'JPY', 'KMF', 'KRW', 'PYG', 'RWF', 'UGX', 'VND', 'VUV', 'XAF', 'XOF', 'XPF')
order_id: metadata.solidus_order_number
linking: |
  A payment links by its id, or by the order's number that solidus_stripe puts here.

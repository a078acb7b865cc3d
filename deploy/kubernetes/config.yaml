# For cronjob.yaml or deployment.yaml. The variables come from the Secret "payrecon": see docs/deploy.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: payrecon
data:
  payrecon.yaml: |
    timezone: Europe/Warsaw
    store: ${PAYRECON_DATABASE_URL}
    orders:
      database: ${SHOP_DATABASE_URL}
      query: |
        SELECT number AS order_id, state AS status, total AS amount, currency,
               stripe_id AS payment_id, created_at, updated_at
        FROM orders
      statuses: {paid: succeeded, awaiting_payment: pending, cancelled: canceled}
    providers:
      stripe:
        type: stripe
        api_key: ${STRIPE_API_KEY}
        # webhook: {url: "https://shop.example/webhooks/stripe", secret: "${STRIPE_WEBHOOK_SECRET}"}
    # inbox: {listen: ":8081"}
    slack: {token: "${SLACK_TOKEN}", channel: "#payments"}
    serve:
      # The review pages stay on loopback, for kubectl port-forward.
      listen: 127.0.0.1:8080
      metrics_listen: ":9090"

#!/bin/sh
# Writes certificate.pem and webhook.txt by PayPal's documented scheme, with openssl and gzip and none of payrecon's code.
set -eu
cd "$(dirname "$0")"
key=$(mktemp)
trap 'rm "$key"' EXIT
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test-vector -days 30 -keyout "$key" -out certificate.pem 2>/dev/null

id=5f0c1e20-ba4d-11f1-9c55-3d7e0a6b2f18 webhook=7TV40318KD952061B time=$(date -u +%Y-%m-%dT%H:%M:%SZ)
# Its spaces and its ż would not survive being encoded again, and its CRC-32 has the top bit set.
body='{"id": "WH-2C74",  "event_type": "PAYMENT.CAPTURE.COMPLETED", "resource": {"id": "3PL51840XA772093M", "status": "COMPLETED", "invoice_id": "ż/1042"}}'
# A gzip stream ends with the CRC-32 and the length, both little-endian.
crc=$(printf %s "$body" | gzip | tail -c 8 | od -An -N4 -tu4 | tr -d ' ')
signature=$(printf %s "$id|$time|$webhook|$crc" | openssl dgst -sha256 -sign "$key" | openssl base64 -A)

printf '%s\n' "PAYPAL-TRANSMISSION-ID: $id" "PAYPAL-TRANSMISSION-TIME: $time" "PAYPAL-TRANSMISSION-SIG: $signature" \
	"PAYPAL-AUTH-ALGO: SHA256withRSA" "PAYPAL-CERT-URL: https://api.paypal.com/v1/notifications/certs/CERT-0a1b2c3d-4e5f6a7b-8c9d0e1f" "" >webhook.txt
printf %s "$body" >>webhook.txt

# max and min by shop, because every replica reports the same store.
groups:
  - name: payrecon
    rules:
      - alert: PayreconSilent
        expr: absent(payrecon_store_up)
        for: 15m
        labels: {severity: critical}
        annotations: {summary: "No metrics arrive from payrecon."}
      - alert: PayreconStoreDown
        expr: max by (shop) (payrecon_store_up) == 0
        for: 15m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.shop }}: payrecon cannot read its store."}
      - alert: PayreconNoCompleteRun
        # A day with a change of the clocks has 25 hours. A shop that has never run gets an hour.
        expr: time() - max by (shop) (payrecon_last_complete_run_timestamp_seconds) > 26 * 3600
        for: 1h
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.shop }}: no complete run for over a day."}
      - alert: PayreconSourceDown
        expr: max by (shop, source) (payrecon_source_up) == 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.shop }}: {{ $labels.source }} cannot be read."}
      - alert: PayreconSlackUndelivered
        expr: min by (shop) (payrecon_unsent_messages) > 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.shop }}: reports are not reaching Slack."}
      - alert: PayreconEventsUndelivered
        expr: min by (shop) (payrecon_unsent_events) > 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.shop }}: events are not reaching events.url."}
      - alert: PayreconCriticalCases
        expr: sum by (shop) (max by (shop, kind, provider) (payrecon_open_cases{severity="critical"})) > 0
        for: 1d
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.shop }}: critical cases have been open for a day."}
      - alert: PayreconPaymentsFailing
        expr: >-
          max by (shop, provider) (payrecon_failed_payments_ratio{period="latest"})
          - max by (shop, provider) (payrecon_failed_payments_ratio{period="usual"}) > 0.2
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.shop }}: far more payments than usual fail at {{ $labels.provider }}."}
      - alert: PayreconRefundsFailing
        expr: max by (shop, provider) (payrecon_failed_refunds) >= 3
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.shop }}: refunds fail at {{ $labels.provider }}."}
      - alert: PayreconPaymentsStuck
        expr: sum by (shop, provider) (max by (shop, provider, severity) (payrecon_open_cases{kind="stuck_pending"})) >= 5
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.shop }}: payments are stuck at {{ $labels.provider }}."}
      - alert: PayreconInboxBehind
        expr: max by (shop, provider) (payrecon_inbox_oldest_undelivered_seconds) > 1800
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.shop }}: notifications of {{ $labels.provider }} are not reaching the shop."}
      - alert: PayreconInboxCannotStore
        expr: sum by (shop) (increase(payrecon_inbox_turned_away_total[15m])) > 0
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.shop }}: the inbox cannot store notifications; its disk may be full."}
      - alert: PayreconCrashed
        expr: time() - max by (shop) (payrecon_last_crash_timestamp_seconds) < 3600
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.shop }}: payrecon crashed; its log says where."}

# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 5m
tests:
  - name: every rule fires for the shop in trouble, and none for the other
    interval: 5m
    input_series:
      - {series: 'payrecon_store_up{shop="bad"}', values: 0+0x400}
      - {series: 'payrecon_store_up{shop="good"}', values: 1+0x400}
      - {series: 'payrecon_last_complete_run_timestamp_seconds{shop="bad"}', values: 0+0x400}
      - {series: 'payrecon_last_complete_run_timestamp_seconds{shop="good"}', values: 0+300x400}
      - {series: 'payrecon_source_up{shop="bad",source="stripe"}', values: 0+0x400}
      - {series: 'payrecon_source_up{shop="good",source="stripe"}', values: 1+0x400}
      - {series: 'payrecon_unsent_messages{shop="bad"}', values: 1+0x400}
      - {series: 'payrecon_unsent_messages{shop="good"}', values: 0+0x400}
      - {series: 'payrecon_open_cases{shop="bad",kind="dispute",severity="critical",provider="stripe"}', values: 1+0x400}
      - {series: 'payrecon_open_cases{shop="bad",kind="stuck_pending",severity="low",provider="stripe"}', values: 5+0x400}
      - {series: 'payrecon_open_cases{shop="good",kind="stuck_pending",severity="low",provider="stripe",pod="a"}', values: 3+0x400}
      - {series: 'payrecon_open_cases{shop="good",kind="stuck_pending",severity="low",provider="stripe",pod="b"}', values: 3+0x400}
      - {series: 'payrecon_failed_payments_ratio{shop="bad",provider="stripe",period="latest"}', values: 0.5+0x400}
      - {series: 'payrecon_failed_payments_ratio{shop="bad",provider="stripe",period="usual"}', values: 0.1+0x400}
      - {series: 'payrecon_failed_payments_ratio{shop="good",provider="stripe",period="latest"}', values: 0.5+0x400}
      - {series: 'payrecon_failed_payments_ratio{shop="good",provider="stripe",period="usual"}', values: 0.45+0x400}
      - {series: 'payrecon_failed_refunds{shop="bad",provider="stripe"}', values: 3+0x400}
      - {series: 'payrecon_failed_refunds{shop="good",provider="stripe"}', values: 1+0x400}
      - {series: 'payrecon_inbox_turned_away_total{shop="bad"}', values: 0+1x400}
      - {series: 'payrecon_inbox_turned_away_total{shop="good"}', values: 7+0x400}
      - {series: 'payrecon_last_crash_timestamp_seconds{shop="bad"}', values: 107000+0x400}
      - {series: 'payrecon_last_crash_timestamp_seconds{shop="good"}', values: 0+0x400}
    promql_expr_test:
      - expr: count by (shop) (ALERTS{alertstate="firing"})
        eval_time: 30h
        exp_samples: [{labels: '{shop="bad"}', value: 10}]
  - name: silence
    interval: 5m
    alert_rule_test:
      - alertname: PayreconSilent
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No metrics arrive from payrecon."}

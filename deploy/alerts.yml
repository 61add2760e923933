# Alert rules for Prometheus. They expect the instances to be scraped under the job name "doorbuster",
# at least once a minute. A rate needs several samples, so no range is shorter than five minutes.
groups:
  - name: doorbuster
    rules:
      - alert: DoorbusterInstanceDown
        expr: up{job="doorbuster"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: DoorbusterServerDown
        expr: min by (server) (doorbuster_server_up) == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "An instance cannot write to {{ $labels.server }}, and takes no new orders. GET /v1/admin/status says why."

      - alert: DoorbusterRowLocked
        expr: max by (kind) (doorbuster_locked_rows) > 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "An open MySQL transaction keeps a row locked ({{ $labels.kind }}). GET /v1/admin/status names it."

      - alert: DoorbusterTurningBuyersAway
        expr: >
          sum(rate(doorbuster_order_requests_total{outcome=~"overloaded|unavailable|unknown"}[5m]))
          / sum(rate(doorbuster_order_requests_total[5m])) > 0.05
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Over 5% of order requests get neither an order nor a final refusal.

      - alert: DoorbusterConsumerBehind
        expr: max by (consumer) (doorbuster_consumer_lag_seconds) > 30
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.consumer }} is over 30 s behind. Check that a worker runs."

      - alert: DoorbusterSweeperRepairing
        expr: sum(increase(doorbuster_sweeper_repairs_total[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: The sweeper did the broker's work. An instance crashed, or messages are lost.

      - alert: DoorbusterWebhooksFailing
        expr: sum(increase(doorbuster_webhook_attempts_total{result="failed"}[15m])) > 0
        for: 20m
        labels: { severity: warning }
        annotations:
          summary: The shop's receiver keeps failing. See Webhooks in the console.

      - alert: DoorbusterStripeFailing
        expr: sum(increase(doorbuster_stripe_calls_total{result="failed"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Calls to Stripe keep failing, so buyers may be unable to pay. The log has the reason.

      - alert: DoorbusterWebhooksPaused
        expr: max(doorbuster_webhooks_paused) > 0
        labels: { severity: warning }
        annotations:
          summary: The shop's receiver answered 410. Resume the webhooks in the console.

      - alert: DoorbusterBrokerEventsBehind
        expr: max(doorbuster_broker_events_lag_seconds) > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Events do not reach the broker. None is lost, and the workers' log has the reason.

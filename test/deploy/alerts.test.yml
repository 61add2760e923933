# For promtool. Samples come and rules are evaluated once a minute, which are Prometheus's defaults.
# Each series is healthy for ten minutes, and then is not.
rule_files: [../../deploy/alerts.yml]
evaluation_interval: 1m
tests:
  - name: an instance dies
    interval: 1m
    input_series:
      - { series: 'up{job="doorbuster",instance="a"}', values: 1x10 0x5 }
    alert_rule_test:
      - { eval_time: 10m, alertname: DoorbusterInstanceDown, exp_alerts: [] }
      - eval_time: 12m
        alertname: DoorbusterInstanceDown
        exp_alerts:
          - exp_labels: { severity: critical, job: doorbuster, instance: a }
            exp_annotations:
              summary: a does not answer.
  - name: one instance loses Redis
    interval: 1m
    input_series:
      - { series: 'doorbuster_server_up{server="redis",instance="a"}', values: 1x10 0x5 }
      - { series: 'doorbuster_server_up{server="redis",instance="b"}', values: 1x16 }
    alert_rule_test:
      - { eval_time: 10m, alertname: DoorbusterServerDown, exp_alerts: [] }
      - eval_time: 12m
        alertname: DoorbusterServerDown
        exp_alerts:
          - exp_labels: { severity: critical, server: redis }
            exp_annotations:
              summary: An instance cannot write to redis, and takes no new orders. GET /v1/admin/status says why.
  - name: a transaction is left open on a sale
    interval: 1m
    input_series:
      - { series: 'doorbuster_locked_rows{kind="sale",instance="a"}', values: 0x10 1x5 }
      - { series: 'doorbuster_locked_rows{kind="sale",instance="b"}', values: 0x10 1x5 }
      - { series: 'doorbuster_locked_rows{kind="order",instance="a"}', values: 0x16 }
    alert_rule_test:
      - { eval_time: 10m, alertname: DoorbusterRowLocked, exp_alerts: [] }
      - eval_time: 12m
        alertname: DoorbusterRowLocked
        exp_alerts:
          - exp_labels: { severity: critical, kind: sale }
            exp_annotations:
              summary: An open MySQL transaction keeps a row locked (sale). GET /v1/admin/status names it.
  # Real scrapes do not fall on the evaluations. If they did, a range of one minute would hold two samples.
  - name: a sold-out crowd overloads the queue
    interval: 61s
    input_series:
      - { series: 'doorbuster_order_requests_total{outcome="sold_out"}', values: 0+1000x20 }
      - { series: 'doorbuster_order_requests_total{outcome="overloaded"}', values: 0x10 200+200x9 }
    alert_rule_test:
      - { eval_time: 10m, alertname: DoorbusterTurningBuyersAway, exp_alerts: [] }
      - &turning-away
        eval_time: 14m
        alertname: DoorbusterTurningBuyersAway
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Over 5% of order requests get neither an order nor a final refusal.
  - name: a whole rush is turned away between two scrapes
    interval: 61s
    input_series:
      - { series: 'doorbuster_order_requests_total{outcome="unavailable"}', values: 0x10 5000x9 }
    alert_rule_test:
      - { eval_time: 10m, alertname: DoorbusterTurningBuyersAway, exp_alerts: [] }
      - *turning-away
      - { eval_time: 20m, alertname: DoorbusterTurningBuyersAway, exp_alerts: [] }
  - name: no worker runs
    interval: 1m
    input_series:
      - { series: 'doorbuster_consumer_lag_seconds{consumer="decrease-stock"}', values: 0x10 60+60x5 }
    alert_rule_test:
      - { eval_time: 10m, alertname: DoorbusterConsumerBehind, exp_alerts: [] }
      - eval_time: 12m
        alertname: DoorbusterConsumerBehind
        exp_alerts:
          - exp_labels: { severity: warning, consumer: decrease-stock }
            exp_annotations:
              summary: decrease-stock is over 30 s behind. Check that a worker runs.
  - name: one message is lost
    interval: 1m
    input_series:
      - { series: 'doorbuster_sweeper_repairs_total{action="applied"}', values: 0x10 1x5 }
    alert_rule_test:
      - { eval_time: 10m, alertname: DoorbusterSweeperRepairing, exp_alerts: [] }
      - eval_time: 12m
        alertname: DoorbusterSweeperRepairing
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The sweeper did the broker's work. An instance crashed, or messages are lost.
  - name: the receiver is down
    interval: 1m
    input_series:
      - { series: 'doorbuster_webhook_attempts_total{result="failed"}', values: 0x10 1+1x30 }
    alert_rule_test:
      - { eval_time: 10m, alertname: DoorbusterWebhooksFailing, exp_alerts: [] }
      - eval_time: 32m
        alertname: DoorbusterWebhooksFailing
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The shop's receiver keeps failing. See Webhooks in the console.
  - name: Stripe fails, webhooks are paused, and events wait
    interval: 1m
    input_series:
      - { series: 'doorbuster_stripe_calls_total{result="failed"}', values: 0x10 1+1x30 }
      - { series: doorbuster_webhooks_paused, values: 0x10 1x30 }
      - { series: doorbuster_broker_events_lag_seconds, values: 0x10 60+60x30 }
    alert_rule_test:
      - { eval_time: 10m, alertname: DoorbusterStripeFailing, exp_alerts: [] }
      - { eval_time: 10m, alertname: DoorbusterWebhooksPaused, exp_alerts: [] }
      - { eval_time: 15m, alertname: DoorbusterBrokerEventsBehind, exp_alerts: [] }
      - eval_time: 30m
        alertname: DoorbusterStripeFailing
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Calls to Stripe keep failing, so buyers may be unable to pay. The log has the reason.
      - eval_time: 30m
        alertname: DoorbusterWebhooksPaused
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The shop's receiver answered 410. Resume the webhooks in the console.
      - eval_time: 30m
        alertname: DoorbusterBrokerEventsBehind
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Events do not reach the broker. None is lost, and the workers' log has the reason.

# For promtool. Each series is healthy for three minutes, and then is not.
rule_files: [../../deploy/alerts.yml]
evaluation_interval: 15s
tests:
  - name: an instance dies
    interval: 15s
    input_series:
      - { series: 'up{job="doorbuster",instance="a"}', values: 1x12 0x12 }
    alert_rule_test:
      - { eval_time: 2m, alertname: DoorbusterInstanceDown, exp_alerts: [] }
      - eval_time: 5m
        alertname: DoorbusterInstanceDown
        exp_alerts:
          - exp_labels: { severity: critical, job: doorbuster, instance: a }
            exp_annotations:
              summary: a does not answer.
  - name: one instance loses Redis
    interval: 15s
    input_series:
      - { series: 'doorbuster_server_up{server="redis",instance="a"}', values: 1x12 0x12 }
      - { series: 'doorbuster_server_up{server="redis",instance="b"}', values: 1x25 }
    alert_rule_test:
      - { eval_time: 2m, alertname: DoorbusterServerDown, exp_alerts: [] }
      - eval_time: 5m
        alertname: DoorbusterServerDown
        exp_alerts:
          - exp_labels: { severity: critical, server: redis }
            exp_annotations:
              summary: An instance cannot reach redis, and takes no new orders.
  - name: a sold-out crowd overloads the queue
    interval: 15s
    input_series:
      - { series: 'doorbuster_order_requests_total{outcome="sold_out"}', values: 0+1000x25 }
      - { series: 'doorbuster_order_requests_total{outcome="overloaded"}', values: 0x12 0+200x12 }
    alert_rule_test:
      - { eval_time: 2m, alertname: DoorbusterTurningBuyersAway, exp_alerts: [] }
      - eval_time: 6m
        alertname: DoorbusterTurningBuyersAway
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Over 5% of order requests get neither an order nor a final refusal.
  - name: no worker runs
    interval: 15s
    input_series:
      - { series: 'doorbuster_consumer_lag_seconds{consumer="decrease-stock"}', values: 0x12 15+15x12 }
    alert_rule_test:
      - { eval_time: 2m, alertname: DoorbusterConsumerBehind, exp_alerts: [] }
      - eval_time: 5m
        alertname: DoorbusterConsumerBehind
        exp_alerts:
          - exp_labels: { severity: warning, consumer: decrease-stock }
            exp_annotations:
              summary: decrease-stock is over 30 s behind. Check that a worker runs.
  - name: one message is lost
    interval: 15s
    input_series:
      - { series: 'doorbuster_sweeper_repairs_total{action="applied"}', values: 0x12 1x12 }
    alert_rule_test:
      - { eval_time: 2m, alertname: DoorbusterSweeperRepairing, exp_alerts: [] }
      - eval_time: 5m
        alertname: DoorbusterSweeperRepairing
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The sweeper did the broker's work. An instance crashed, or messages are lost.
  - name: the receiver is down
    interval: 15s
    input_series:
      - { series: 'doorbuster_webhook_attempts_total{result="failed"}', values: 0x12 1+1x100 }
    alert_rule_test:
      - { eval_time: 2m, alertname: DoorbusterWebhooksFailing, exp_alerts: [] }
      - eval_time: 25m
        alertname: DoorbusterWebhooksFailing
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The shop's receiver keeps failing. See Webhooks in the console.

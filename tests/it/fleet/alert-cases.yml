# Cases for `promtool test rules`: three hours, for one queue of each kind.
rule_files: [../../../examples/prometheus-alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="switchboard", instance="a"}', values: 1x180 }
      - { series: 'switchboard_database_up{job="switchboard", instance="a"}', values: 1x170 0x10 }
      - { series: 'switchboard_queue_stalled{queue="healthy"}', values: 0x20 1x2 0x158 }
      - { series: 'switchboard_todos_claimed_total{queue="healthy"}', values: 0+1x180 }
      - { series: 'switchboard_queue_stalled{queue="deaf"}', values: 0x2 1x178 }
      - { series: 'switchboard_queue_stalled{queue="hung"}', values: 0x120 1x60 }
      - { series: 'switchboard_queue_todos{queue="over", state="dead"}', values: 2x180 }
      - { series: 'switchboard_todos_claimed_total{queue="loop"}', values: 0+30x180 }
      - { series: 'switchboard_verbs_refused_total{verb="list_webhooks"}', values: _x20 1x160 }
      - { series: 'switchboard_deliveries_rejected_total{reason="unauthorized"}', values: 1x100 2x80 }
    promql_expr_test:
      - expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SwitchboardQueueStalled", queue="deaf"}', value: 1 }
          - { labels: '{alertname="SwitchboardDeadLetters", queue="over"}', value: 1 }
          - { labels: '{alertname="SwitchboardVerbRefused"}', value: 1 }
      - expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        eval_time: 105m
        exp_samples:
          - { labels: '{alertname="SwitchboardQueueStalled", queue="deaf"}', value: 1 }
          - { labels: '{alertname="SwitchboardDeadLetters", queue="over"}', value: 1 }
          - { labels: '{alertname="SwitchboardRunaway", queue="loop"}', value: 1 }
          - { labels: '{alertname="SwitchboardDeliveriesRefused"}', value: 1 }
      - expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        eval_time: 180m
        exp_samples:
          - { labels: '{alertname="SwitchboardQueueStalled", queue="deaf"}', value: 1 }
          - { labels: '{alertname="SwitchboardDeadLetters", queue="over"}', value: 1 }
          - { labels: '{alertname="SwitchboardRunaway", queue="loop"}', value: 1 }
          - { labels: '{alertname="SwitchboardDown"}', value: 1 }
          - { labels: '{alertname="SwitchboardQueueStalled", queue="hung"}', value: 1 }

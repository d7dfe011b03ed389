# Alert rules for Prometheus. List this file under `rule_files`, and scrape /metrics as the job
# `switchboard`. Every node reports the same queue gauges, hence `max`, and its own counters, hence
# `sum`. The `queue` label is a name over all endpoints: `switchboard doctor` says which endpoint it is.
groups:
  - name: switchboard
    rules:
      - alert: SwitchboardDown
        expr: up{job="switchboard"} == 0 or switchboard_database_up == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} or its database does not answer"

      # Nobody claims, or the worker hangs, or it only fails or releases.
      - alert: SwitchboardQueueStalled
        expr: max by (queue) (max_over_time(switchboard_queue_stalled[5m])) > 0
        for: 15m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.queue }} is stalled on {{ $value }} of your endpoints"

      # Set this to a few times your busiest hour.
      - alert: SwitchboardRunaway
        expr: sum by (queue) (increase(switchboard_todos_claimed_total[1h])) > 1000
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.queue }} is claimed from unusually often; agents may be waking each other"

      - alert: SwitchboardDeadLetters
        expr: max by (queue) (switchboard_queue_todos{state="dead"}) > 0
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.queue }} has dead letters"

      # A counter first appears with its first count, which `increase` cannot see; the `unless` can.
      - alert: SwitchboardVerbRefused
        expr: |
          sum by (verb) (
            increase(switchboard_verbs_refused_total[15m]) > 0
              or (switchboard_verbs_refused_total unless switchboard_verbs_refused_total offset 15m)
          )
        labels: { severity: ticket }
        annotations:
          summary: "An endpoint tried {{ $labels.verb }}, which it does not hold"

      - alert: SwitchboardDeliveriesRefused
        expr: |
          sum by (reason) (
            increase(switchboard_deliveries_rejected_total[15m]) > 0
              or (switchboard_deliveries_rejected_total unless switchboard_deliveries_rejected_total offset 15m)
          )
        labels: { severity: ticket }
        annotations:
          summary: "Deliveries are refused as {{ $labels.reason }}"

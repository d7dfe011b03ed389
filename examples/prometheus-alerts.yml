# Alert rules for Prometheus. List this file under `rule_files`, and scrape /metrics as the job
# `switchboard`. Every node reports the same queue gauges, hence `max`, and its own counters, hence
# `sum`. The `queue` label is a name over all lanes: `switchboard doctor` says which lane it is.
groups:
  - name: switchboard
    rules:
      - alert: SwitchboardDown
        expr: up{job="switchboard"} == 0 or switchboard_database_up == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} or its database does not answer"

      # A paused queue, or one out of budget, also sets off the next two.
      - alert: SwitchboardQueueUnclaimed
        expr: |
          max by (queue) (switchboard_queue_oldest_pending_seconds) > 900
            unless max by (queue) (switchboard_queue_todos{state="claimed"}) > 0
            unless sum by (queue) (increase(switchboard_todos_claimed_total[15m])) > 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "Nobody claims from {{ $labels.queue }}"

      # Catches a worker that hangs, or only fails or releases.
      - alert: SwitchboardQueueCompletesNothing
        expr: |
          sum by (queue) (max by (queue, state) (switchboard_queue_todos{state!="dead"})) > 0
            unless sum by (queue) (increase(switchboard_todos_completed_total[10m])) > 0
        for: 2h
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.queue }} has work and has completed none in two hours"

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
          summary: "A lane tried {{ $labels.verb }}, which it does not hold"

      - alert: SwitchboardDeliveriesRefused
        expr: |
          sum by (reason) (
            increase(switchboard_deliveries_rejected_total[15m]) > 0
              or (switchboard_deliveries_rejected_total unless switchboard_deliveries_rejected_total offset 15m)
          )
        labels: { severity: ticket }
        annotations:
          summary: "Deliveries are refused as {{ $labels.reason }}"

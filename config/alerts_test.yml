# promtool test rules config/alerts_test.yml
# In each case all is well at first, and then the alert fires.
rule_files:
  - alerts.yml

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="bursar"}', values: '1x10 0x20'}
    alert_rule_test:
      - {eval_time: 10m, alertname: BursarDown, exp_alerts: []}
      - eval_time: 30m
        alertname: BursarDown
        exp_alerts:
          - exp_labels: {job: bursar, severity: critical}
            exp_annotations: {summary: "An engine can't be scraped."}

  - interval: 1m
    input_series:
      - {series: 'bursar_audit_mismatches', values: '0x10 2x20'}
    alert_rule_test:
      - {eval_time: 10m, alertname: BursarBooksWrong, exp_alerts: []}
      - eval_time: 30m
        alertname: BursarBooksWrong
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The audit found books that don't add up."}

  - interval: 1m
    input_series:
      - {series: 'bursar_commit_in_doubt_oldest_age_seconds', values: '5x10 60+60x20'}
    alert_rule_test:
      - {eval_time: 10m, alertname: BursarCommitInDoubt, exp_alerts: []}
      - eval_time: 30m
        alertname: BursarCommitInDoubt
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "A commit has been in doubt for over 30 s."}

  - interval: 1m
    input_series:
      - {series: 'bursar_requests_total{status="ok"}', values: '0+1000x30'}
      - {series: 'bursar_requests_total{status="unavailable"}', values: '0+1x10 100+100x20'}
    alert_rule_test:
      - {eval_time: 10m, alertname: BursarRequestsFailing, exp_alerts: []}
      - eval_time: 30m
        alertname: BursarRequestsFailing
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Over 1% of requests are unavailable or unknown."}

  - interval: 1m
    input_series:
      - {series: 'bursar_request_duration_seconds_bucket{le="1"}', values: '0+100x10 1000x20'}
      - {series: 'bursar_request_duration_seconds_bucket{le="5"}', values: '0+100x30'}
      - {series: 'bursar_request_duration_seconds_bucket{le="+Inf"}', values: '0+100x30'}
    alert_rule_test:
      - {eval_time: 10m, alertname: BursarSlow, exp_alerts: []}
      - eval_time: 30m
        alertname: BursarSlow
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The slowest 1% of requests take over a second."}

  - interval: 1m
    input_series:
      - {series: 'bursar_commit_retries_total{reason="deadlock"}', values: '0+1x10 200+200x20'}
    alert_rule_test:
      - {eval_time: 10m, alertname: BursarCommitRetries, exp_alerts: []}
      - eval_time: 30m
        alertname: BursarCommitRetries
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Commits keep being retried."}

  - interval: 1m
    input_series:
      - {series: 'bursar_requests_total{status="conflict"}', values: '0x24 1x6'}
    alert_rule_test:
      - {eval_time: 10m, alertname: BursarKeysReused, exp_alerts: []}
      - eval_time: 30m
        alertname: BursarKeysReused
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A caller used one key for two different requests."}

  - interval: 1m
    input_series:
      - {series: 'bursar_outbox_oldest_age_seconds{consumer="mail"}', values: '1x10 60+60x20'}
      - {series: 'bursar_outbox_oldest_age_seconds{consumer="default"}', values: '1x30'}
    alert_rule_test:
      - {eval_time: 10m, alertname: BursarEventsStuck, exp_alerts: []}
      - eval_time: 30m
        alertname: BursarEventsStuck
        exp_alerts:
          - exp_labels: {consumer: mail, severity: warning}
            exp_annotations: {summary: "A consumer's events have waited for over 5 minutes."}

  - interval: 1m
    input_series:
      - {series: 'bursar_audit_last_run_timestamp_seconds', values: '0x10 -200000x20'}
    alert_rule_test:
      - {eval_time: 10m, alertname: BursarAuditOverdue, exp_alerts: []}
      - eval_time: 30m
        alertname: BursarAuditOverdue
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "No audit has finished for two days."}

  - interval: 1m
    input_series:
      - {series: 'bursar_holds_overdue_oldest_age_seconds', values: '15x10 60+60x20'}
    alert_rule_test:
      - {eval_time: 10m, alertname: BursarHoldsOverdue, exp_alerts: []}
      - eval_time: 30m
        alertname: BursarHoldsOverdue
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Holds that lapsed over a minute ago haven't been released."}

  - interval: 1m
    input_series:
      - {series: 'bursar_overloaded_total{instance="full"}', values: '0x10 0+6000x20'}
      - {series: 'bursar_overloaded_total{instance="one burst"}', values: '0x27 5000x3'}
    alert_rule_test:
      - {eval_time: 10m, alertname: BursarOverloaded, exp_alerts: []}
      - eval_time: 30m
        alertname: BursarOverloaded
        exp_alerts:
          - exp_labels: {instance: full, severity: warning}
            exp_annotations: {summary: "An engine keeps turning requests away as overloaded."}

  - interval: 1m
    input_series:
      - {series: 'bursar_ceiling_refusals_total{asset="gold"}', values: '0x24 1x6'}
      - {series: 'bursar_ceiling_refusals_total{asset="gems"}', values: '7x30'}
    alert_rule_test:
      - {eval_time: 10m, alertname: BursarCeilingReached, exp_alerts: []}
      - eval_time: 30m
        alertname: BursarCeilingReached
        exp_alerts:
          - exp_labels: {asset: gold, severity: warning}
            exp_annotations: {summary: "Requests were refused at an asset's ceiling."}

  # One bad reward of gold, a busy evening for gems, a few rare heroes, and stamina that many regenerate at once.
  - interval: 1m
    input_series:
      - {series: 'bursar_asset_created_total{asset="gold",op="reward"}', values: '0+9000x56 500000000000+9000x4'}
      - {series: 'bursar_asset_created_total{asset="gems",op="reward"}', values: '0+1000x45 45000+4000x15'}
      - {series: 'bursar_asset_created_total{asset="hero",op="purchase"}', values: '0x56 3x4'}
      - {series: 'bursar_asset_created_total{asset="stamina",op="regen"}', values: '0+10x56 900000x4'}
    alert_rule_test:
      - {eval_time: 10m, alertname: BursarAssetSurge, exp_alerts: []}
      - {eval_time: 55m, alertname: BursarAssetSurge, exp_alerts: []}
      - eval_time: 60m
        alertname: BursarAssetSurge
        exp_alerts:
          - exp_labels: {asset: gold, severity: critical}
            exp_annotations: {summary: "An asset is being made over 10 times as fast as usual."}

  # The same burst comes a day later.
  - interval: 1m
    input_series:
      - {series: 'bursar_asset_created_total{asset="gems",op="reward"}', values: '0+100x59 100000+100x1439 400000+100x9'}
    alert_rule_test:
      - eval_time: 63m
        alertname: BursarAssetSurge
        exp_alerts:
          - exp_labels: {asset: gems, severity: critical}
            exp_annotations: {summary: "An asset is being made over 10 times as fast as usual."}
      - {eval_time: 25h3m, alertname: BursarAssetSurge, exp_alerts: []}

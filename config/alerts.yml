# docs/operations/monitoring.md says what to do about each. With several databases, add `by (job)` to the aggregations.
groups:
  - name: bursar
    rules:
      - alert: BursarDown
        expr: up{job="bursar"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "An engine can't be scraped."}

      - alert: BursarBooksWrong
        expr: max(bursar_audit_mismatches) > 0
        labels: {severity: critical}
        annotations: {summary: "The audit found books that don't add up."}

      - alert: BursarCommitInDoubt
        expr: max(bursar_commit_in_doubt_oldest_age_seconds) > 30
        labels: {severity: critical}
        annotations: {summary: "A commit has been in doubt for over 30 s."}

      - alert: BursarRequestsFailing
        expr: sum(rate(bursar_requests_total{status=~"unavailable|unknown"}[5m])) / sum(rate(bursar_requests_total[5m])) > 0.01
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Over 1% of requests are unavailable or unknown."}

      - alert: BursarOverloaded
        expr: rate(bursar_overloaded_total[2m]) > 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "An engine keeps turning requests away as overloaded."}

      - alert: BursarSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(bursar_request_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The slowest 1% of requests take over a second."}

      - alert: BursarCommitRetries
        expr: sum(rate(bursar_commit_retries_total[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Commits keep being retried."}

      - alert: BursarKeysReused
        expr: sum(increase(bursar_requests_total{status="conflict"}[10m])) > 0
        labels: {severity: warning}
        annotations: {summary: "A caller used one key for two different requests."}

      - alert: BursarEventsStuck
        expr: max by (consumer) (bursar_outbox_oldest_age_seconds) > 300
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "A consumer's events have waited for over 5 minutes."}

      - alert: BursarHoldsOverdue
        expr: max(bursar_holds_overdue_oldest_age_seconds) > 60
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Holds that lapsed over a minute ago haven't been released."}

      - alert: BursarAuditOverdue
        expr: time() - max(bursar_audit_last_run_timestamp_seconds) > 2 * 86400
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "No audit has finished for two days."}

      - alert: BursarCeilingReached
        expr: sum by (asset) (increase(bursar_ceiling_refusals_total[10m])) > 0
        labels: {severity: warning}
        annotations: {summary: "Requests were refused at an asset's ceiling."}

      # What also came at this time yesterday, such as the daily rewards, is usual.
      - alert: BursarAssetSurge
        expr: >
          asset:bursar_asset_created:increase10m
          > 10 * avg_over_time(asset:bursar_asset_created:increase10m[1w] offset 15m) + 100
          unless asset:bursar_asset_created:increase10m
          < 2 * max_over_time(asset:bursar_asset_created:increase10m[3h] offset 22h30m)
        labels: {severity: critical}
        annotations: {summary: "An asset is being made over 10 times as fast as usual."}

  - name: bursar-records
    rules:
      - record: asset:bursar_asset_created:increase10m
        expr: sum by (asset) (increase(bursar_asset_created_total{op!="regen"}[10m]))

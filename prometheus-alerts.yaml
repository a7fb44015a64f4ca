# Alert rules for `tgls serve`. Name this file under `rule_files` in prometheus.yml.
# Give each model a `job` of its own. The thresholds are starting points: adjust them to your traffic.
groups:
  - name: tgls-drift
    interval: 5m
    rules:
      # The last day is compared with the week before it. A period of under 500 texts says nothing.
      - record: job:tgls_texts:increase1d
        expr: sum by (job) (increase(tgls_texts_total[1d])) >= 500
      - record: job:tgls_texts:increase_week_before
        expr: sum by (job) (increase(tgls_texts_total[7d] offset 1d)) >= 500

      - alert: TglsRewordsLess
        expr: |
          sum by (job) (increase(tgls_reworded_texts_total[1d])) / job:tgls_texts:increase1d
          < 0.8 * sum by (job) (increase(tgls_reworded_texts_total[7d] offset 1d))
            / job:tgls_texts:increase_week_before
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} rewords {{ $value | humanizePercentage }} of texts, at least a fifth fewer than last week."
          description: After a promotion, run `tgls rollback`. Otherwise the topics have drifted, so run `tgls run --refresh-snapshot`.

      - alert: TglsLeavesMoreUnchanged
        expr: |
          sum by (job, reason) (increase(tgls_unchanged_texts_total[1d]))
            / on (job) group_left job:tgls_texts:increase1d
          > 0.1 + (
            sum by (job, reason) (increase(tgls_unchanged_texts_total[7d] offset 1d))
            or 0 * sum by (job, reason) (increase(tgls_unchanged_texts_total[1d]))
          ) / on (job) group_left job:tgls_texts:increase_week_before
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} leaves {{ $value | humanizePercentage }} of texts unchanged as {{ $labels.reason }}, ten points more than last week."
          description: For no_safe_rewrite, retrain on recent data. For another reason, look at what the clients now send.

  - name: tgls-health
    rules:
      - alert: TglsCannotFollowAlias
        expr: tgls_alias_current == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot load the champion, so it would miss a promotion or a rollback."
          description: See /health and the server's log.

      - alert: TglsFeedbackIsFaulty
        expr: tgls_feedback_current == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use all of its feedback file."
          description: See /health for the lines.

      - alert: TglsRequestsFail
        expr: |
          sum by (job) (rate(tgls_requests_total{status=~"429|5.."}[5m]))
          / sum by (job) (rate(tgls_requests_total{route="/rewrite"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} fails or sheds {{ $value | humanizePercentage }} of its requests."
          description: See the server's log. If it is overloaded, add servers.

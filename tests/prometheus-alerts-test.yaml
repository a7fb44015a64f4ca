# promtool test rules tests/prometheus-alerts-test.yaml
rule_files: [../prometheus-alerts.yaml]
evaluation_interval: 5m
tests:
  # Eight steady days, and then a day on which only `drifting` changes. `quiet` has too few texts.
  - interval: 1h
    input_series:
      - {series: 'tgls_texts_total{job="steady"}', values: 0+100x220}
      - {series: 'tgls_reworded_texts_total{job="steady"}', values: 0+70x220}
      - {series: 'tgls_unchanged_texts_total{job="steady",reason="too_short"}', values: 0+30x220}
      - {series: 'tgls_texts_total{job="drifting"}', values: 0+100x220}
      - {series: 'tgls_reworded_texts_total{job="drifting"}', values: 0+70x192 13480+40x27}
      - {series: 'tgls_unchanged_texts_total{job="drifting",reason="not_english"}', values: _x193 30+30x27}
      - {series: 'tgls_texts_total{job="quiet"}', values: 0+10x220}
      - {series: 'tgls_reworded_texts_total{job="quiet"}', values: 0+7x192 1344+0x27}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 8d, exp_samples: []}
      - expr: ALERTS
        eval_time: 9d
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertname="TglsRewordsLess",alertstate="firing",job="drifting",severity="warning"}'}
          - {value: 1, labels: 'ALERTS{alertname="TglsLeavesMoreUnchanged",alertstate="firing",job="drifting",reason="not_english",severity="warning"}'}

  - interval: 1m
    input_series:
      - {series: 'tgls_alias_current{job="a"}', values: 1x10 0x30}
      - {series: 'tgls_feedback_current{job="a"}', values: 1x10 0x30}
      - {series: 'tgls_requests_total{job="a",route="/rewrite",status="200"}', values: 0+80x40}
      - {series: 'tgls_requests_total{job="a",route="/rewrite",status="503"}', values: 0x10 20+20x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - expr: ALERTS
        eval_time: 35m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertname="TglsCannotFollowAlias",alertstate="firing",job="a",severity="warning"}'}
          - {value: 1, labels: 'ALERTS{alertname="TglsFeedbackIsFaulty",alertstate="firing",job="a",severity="warning"}'}
          - {value: 1, labels: 'ALERTS{alertname="TglsRequestsFail",alertstate="firing",job="a",severity="critical"}'}

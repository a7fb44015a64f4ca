# Deploys the retraining to a work pool, with `prefect deploy --all`.
# The worker needs tgls[all] and git, and keeps no workspace: each run starts from a fresh clone.
pull:
  - tgls.flows.steps.clone:  # Prefect's git_clone, which tells the webhook if it fails
      repository: "{{ $TGLS_REPOSITORY }}"  # the worker's variable; or write the address here

deployments:
  # The flow keeps its own runs apart. A concurrency_limit here would cancel them in silence.
  - name: weekly
    entrypoint: tgls.flows.retrain
    parameters:
      from_clone: true
    schedules:
      - {cron: "0 3 * * 1", timezone: UTC}
    work_pool:
      name: tgls

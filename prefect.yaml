# Deploys the retraining to a work pool, with `prefect deploy --all`.
# The worker needs tgls[all] and git, and keeps no workspace: each run starts from a fresh clone.
pull:
  - prefect.deployments.steps.git_clone:
      id: clone
      repository: "{{ $TGLS_REPOSITORY }}"  # the worker's variable; or write the address here
  - prefect.deployments.steps.run_shell_script:
      directory: "{{ clone.directory }}"
      script: dvc pull --allow-missing  # Before the first run, there is only the data to pull.

deployments:
  - name: weekly
    entrypoint: tgls.flows.retrain
    parameters:
      options: {from_clone: true}
    schedules:
      - {cron: "0 3 * * 1", timezone: UTC}
    concurrency_limit: {limit: 1, collision_strategy: CANCEL_NEW}
    work_pool:
      name: tgls

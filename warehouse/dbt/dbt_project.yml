name: tokenhouse
profile: tokenhouse
require-dbt-version: ">=1.10.0"

# `own` is the analysts' folder in the data folder. It is linked in when dbt runs.
model-paths: [models, own]

flags:
  send_anonymous_usage_stats: false
  require_generic_test_arguments_property: true

on-run-start:
  - create schema if not exists rollups; create schema if not exists retired

models:
  tokenhouse:
    +materialized: view
    staging:
      +schema: staging
    intermediate:
      +schema: intermediate
    # Contracts name money `pg_catalog.numeric`: it has no fixed scale, which dbt warns of in `numeric`.
    marts:
      usage: &contracted
        +contract: {enforced: true}
      insights: *contracted
      dims: *contracted
      audit: *contracted
      # For the web service. Adding these up without choosing layers counts usage many times, so they
      # stay out of the analysts' schema.
      sums:
        +schema: sums

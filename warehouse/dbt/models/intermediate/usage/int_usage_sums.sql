{% set by_model = ['person_id', 'device_id', 'tool', 'model'] %}
{% set by_project = ['person_id', 'device_id', 'project_path', 'repository'] %}
{{ config(
    materialized='sums',
    measures=[
        'events', 'input_tokens', 'output_tokens', 'cache_creation_tokens', 'cache_read_tokens',
        'cost_usd', 'cache_savings_usd', 'unpriced_events',
    ],
    layers={
        'year': none, 'year by model': by_model, 'year by project': by_project,
        'month': none, 'month by model': by_model, 'month by project': by_project,
        'day by model': by_model, 'day by project': by_project,
        'day by model alone': ['tool', 'model'], 'day by person alone': ['person_id'],
    },
) }}

select
    day,
    person_id,
    device_id,
    tool,
    model,
    project_path,
    repository,
    events,
    input_tokens,
    output_tokens,
    cache_creation_tokens,
    cache_read_tokens,
    cost_usd,
    cache_savings_usd,
    unpriced_events
from {{ ref('int_usage_rollup') }}

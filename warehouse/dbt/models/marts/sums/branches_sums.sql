{{ config(materialized='sums', measures=['events', 'total_tokens', 'cost_usd']) }}

select
    day,
    person_id,
    tool,
    project,
    git_branch,
    events,
    total_tokens,
    cost_usd
from {{ ref('branches_daily') }}

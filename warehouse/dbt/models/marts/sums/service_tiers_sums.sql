{{ config(materialized='sums', measures=['events', 'total_tokens', 'cost_usd']) }}

select
    day,
    person_id,
    tool,
    service_tier,
    events,
    total_tokens,
    cost_usd
from {{ ref('service_tiers_daily') }}

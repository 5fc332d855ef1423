{{ config(materialized='sums', measures=['gaps']) }}

select
    day,
    person_id,
    tool,
    gap_order,
    gap_bucket,
    gaps
from {{ ref('turn_gaps_daily') }}

{{ config(materialized='sums', measures=['calls']) }}

select
    day,
    person_id,
    tool,
    tool_name,
    calls
from {{ ref('tool_calls_daily') }}

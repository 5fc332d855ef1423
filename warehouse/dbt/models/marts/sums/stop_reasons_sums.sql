{{ config(materialized='sums', measures=['events']) }}

select
    day,
    person_id,
    tool,
    stop_reason,
    events
from {{ ref('stop_reasons_daily') }}

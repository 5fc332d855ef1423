{{ config(
    materialized='sums',
    measures=['sessions', 'turns', 'duration_seconds'],
    layers={'year': none, 'month': none, 'day': none},
) }}

select
    day,
    person_id,
    tool,
    length_bucket,
    length_order,
    turns_bucket,
    turns_order,
    sessions,
    turns,
    duration_seconds
from {{ ref('int_stored_sessions') }}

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
from {{ ref('session_lengths_sums') }}
where layer = 'day'

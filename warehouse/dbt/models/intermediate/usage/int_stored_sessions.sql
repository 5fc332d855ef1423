{#
    A session can span days, so this is no rollup. It is rebuilt from the first day of any changed
    session on, from the rows that `sessions_daily` has just stored. A full refresh works in place too.
#}
{{ config(
    materialized='incremental',
    incremental_strategy='append',
    full_refresh=false,
    on_schema_change='append_new_columns',
    indexes=[
        {'columns': ['person_id', 'day']}, {'columns': ['person_id', 'last_day']}, {'columns': ['cost_usd']},
    ],
    pre_hook="{{ forget_changed_sessions(stored_rows('sessions_daily')) }}"
) }}
{% set stored = stored_rows(ref('sessions_daily')) %}

with
{% if is_incremental() %}
    selected as (
        select part.*
        from changed_people as changed
        cross join lateral (
            select part.* from {{ sessions_since(stored, 'changed.person_id', 'changed.since') }}
        ) as part
    ),
{% endif %}

whole as (
    {{ whole_sessions('selected' if is_incremental() else stored) }}
)

select
    whole.day,
    whole.last_day,
    whole.person_id,
    whole.tool,
    whole.session_id,
    whole.length_bucket,
    whole.length_order,
    whole.turns_bucket,
    whole.turns_order,
    1::bigint as sessions,
    whole.turns,
    whole.duration_seconds,
    whole.cost_usd
from whole
{% if is_incremental() %}
    inner join changed_people as changed on whole.person_id = changed.person_id and whole.day >= changed.since
{% endif %}

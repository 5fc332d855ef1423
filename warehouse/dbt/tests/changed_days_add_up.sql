-- The days that a refresh has just rebuilt must add up to their events before readers may trust them.
{{ config(tags=['refresh'], meta={'dagster': {'ref': {'name': 'int_usage_rollup'}}}) }}

select
    days.person_id,
    days.day
from {{ ref('stg_raw__day_versions') }} as days
cross join
    lateral (
        select
            max(rolled.day_version) as version,
            sum(rolled.events) as events,
            sum(rolled.input_tokens + rolled.output_tokens)
            + sum(rolled.cache_creation_tokens + rolled.cache_read_tokens) as total_tokens,
            sum(rolled.cost_usd) as cost_usd
        from {{ stored_rows(ref('int_usage_rollup')) }} as rolled
        where rolled.person_id = days.person_id and rolled.day = days.day and not rolled.is_archived
    ) as built
cross join
    lateral (
        select
            count(*) as events,
            sum(events.total_tokens) as total_tokens,
            sum(events.cost_usd) as cost_usd
        from {{ ref('int_costed_events') }} as events
        where events.person_id = days.person_id and events.day = days.day
    ) as actual
where
    days.is_pending
    and built.version = days.version
    and (built.events, built.total_tokens, built.cost_usd)
    is distinct from (actual.events, actual.total_tokens, actual.cost_usd)

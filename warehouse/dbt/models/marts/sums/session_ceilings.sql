select
    person_id,
    tool,
    session_id,
    day as first_day,
    last_day,
    cost_usd
from {{ ref('int_stored_sessions') }}
union all
select
    changed.person_id,
    changed.tool,
    changed.session_id,
    least(changed.first_day, earlier.first_day) as first_day,
    greatest(changed.last_day, earlier.last_day) as last_day,
    changed.cost_usd + coalesce(earlier.cost_usd, 0) as cost_usd
from (
    select
        days.person_id,
        part.tool,
        part.session_id,
        min(days.day) as first_day,
        max(days.day) as last_day,
        sum(part.cost_usd) as cost_usd
    from {{ ref('stg_raw__day_versions') }} as days
    cross join {{ rows_of_day(ref('sessions_daily')) }} as part
    where days.is_pending
    group by days.person_id, part.tool, part.session_id
) as changed
cross join
    lateral (
        select
            min(part.day) as first_day,
            max(part.day) as last_day,
            sum(part.cost_usd) as cost_usd
        from {{ stored_rows(ref('sessions_daily')) }} as part
        where
            part.person_id = changed.person_id
            and part.session_id = changed.session_id
            and not (
                select days.is_pending from {{ ref('stg_raw__day_versions') }} as days
                where days.person_id = part.person_id and days.day = part.day
            )
    ) as earlier

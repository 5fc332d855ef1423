-- The rollups that count all events agree with the usage rollup on every day.
{{ config(meta={'dagster': {'ref': {'name': 'int_usage_rollup'}}}) }}

with counts as (
    {% for rollup in ['service_tiers_daily', 'stop_reasons_daily', 'receipts_daily'] %}
        select
            '{{ rollup }}' as model,
            person_id,
            day,
            events
        from {{ ref(rollup) }}
        union all
        select
            '{{ rollup }}' as model,
            person_id,
            day,
            -events as events
        from {{ ref('int_usage_rollup') }}
        where not is_archived
        {% if not loop.last %}union all{% endif %}
    {% endfor %}
)

select
    model,
    person_id,
    day
from counts
group by model, person_id, day
having sum(events) <> 0

{# Rows of the usage rollup as readers get them: under the surviving device, with project and total. #}
{% macro usage_for_readers(rows, own_column) %}
    select
        usage.day,
        usage.person_id,
        coalesce(devices.merged_into, usage.device_id) as device_id,
        usage.tool,
        usage.model,
        usage.project_path,
        usage.repository,
        {{ project_of('usage.repository', 'usage.project_path') }} as project,
        usage.events,
        usage.input_tokens,
        usage.output_tokens,
        usage.cache_creation_tokens,
        usage.cache_read_tokens,
        usage.input_tokens + usage.output_tokens + usage.cache_creation_tokens + usage.cache_read_tokens
            as total_tokens,
        usage.cost_usd,
        usage.cache_savings_usd,
        usage.unpriced_events,
        usage.{{ own_column }}
    from {{ rows }} as usage
    left join {{ ref('stg_app__devices') }} as devices on usage.device_id = devices.device_id
{% endmacro %}

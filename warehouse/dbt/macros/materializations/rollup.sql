{#
    An incremental model that is never stale. Its query must group by `day` and `person_id`.

    The rows are stored in the schema `rollups`, each with the version of its day as read in the
    same snapshot. The model itself is a view: the stored rows of settled days, and the same query
    run on the spot for pending ones. `tokenhouse refresh` settles days once every rollup has them.
#}
{% materialization rollup, adapter='postgres' %}
    {% if model.original_file_path.startswith('own') %}
        {{ exceptions.raise_compiler_error("Days settle before own models run, so use a view or a table.") }}
    {% endif %}
    {% set stored = this.incorporate(path={'schema': 'rollups'}, type='table') %}
    {# Without the database's name, so that a copy under another one need not be rebuilt. #}
    {% set digest = local_md5(sql | replace(adapter.quote(this.database) ~ '.', '')) %}
    {% set built = run_query(
        "select obj_description(to_regclass('" ~ stored.include(database=false) ~ "'), 'pg_class'),"
        ~ " to_regclass('" ~ this.include(database=false) ~ "') is not null"
    ).rows[0] %}

    {% call materialize('view') %}
        {% if should_full_refresh() or built[0] != digest or not built[1] %}
            {{ check_contract() }}
            {% set columns = get_columns_in_query(sql) %}
            {% set every_day = rows_of_days('(select * from raw.day_versions order by day, person_id)') %}
            {% set indexes = [{'columns': ['person_id', 'day']}, {'columns': ['day']}] + config.get('indexes', []) %}
            {% call(filled) replace_table(stored, every_day, indexes) %}
                comment on table {{ filled }} is '{{ digest }}';
                {{ replace_view(this, live_rows(filled, columns)) }}
            {% endcall %}
        {% else %}
            with stale as materialized (
                select person_id, day, version
                from raw.day_versions as days
                where is_pending and version is distinct from (
                    select day_version from {{ stored }} as stored
                    where (stored.person_id, stored.day) = (days.person_id, days.day)
                    limit 1
                )
                order by day, person_id
            ),
            outdated as (
                delete from {{ stored }} as stored using stale
                where (stored.person_id, stored.day) = (stale.person_id, stale.day)
            )
            insert into {{ stored }} {{ rows_of_days('stale') }}
        {% endif %}
    {% endcall %}
    {{ return({'relations': [this.incorporate(type='view')]}) }}
{% endmaterialization %}

{% macro rows_of_days(days) %}
    select fresh.*, days.version as day_version
    from {{ days }} as days
    cross join {{ one_day() }} as fresh
{% endmacro %}

{% macro one_day() %}
    {{ rows_of_day('(\n' ~ sql ~ '\n)') }}
{% endmacro %}

{% macro live_rows(stored, columns) %}
    select {% for column in columns %}stored."{{ column }}"{{ ', ' if not loop.last }}{% endfor %}
    from {{ stored }} as stored
    {#- The first test passes nearly every row cheaply. The `or` also keeps the second from becoming a
        join, whose plan would rest on a count of pending days that is always out of date. #}
    where stored.day < (select coalesce(min(day), 'infinity') from raw.day_versions where is_pending)
        or not exists (
            select from raw.day_versions as days
            where days.is_pending and days.person_id = stored.person_id and days.day = stored.day
        )
    union all
    select
        {# A reader's filter on these two then skips other days before they are computed. #}
        {% for column in columns -%}
            {{ 'days' if column in ('day', 'person_id') else 'fresh' }}."{{ column }}"{{ ', ' if not loop.last }}
        {%- endfor %}
    from raw.day_versions as days
    cross join {{ one_day() }} as fresh
    where days.is_pending
{% endmacro %}
